//! `shakey completions` and `shakey man`, both made from the command line's grammar.

use std::fs;
use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;
use shakey::{Error, Status};

use crate::arguments::Arguments;
use crate::commands::Failed;
use crate::files::unwritable;
use crate::run::Run;

pub fn completions(shell: Shell, run: &Run) -> Failed {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "shakey", &mut script);
    answer(&script, run)
}

pub fn man(folder: Option<&Path>, run: &Run) -> Failed {
    let (grammar, mut page) = (Arguments::command().disable_help_subcommand(true), Vec::new());
    match folder {
        None => clap_mangen::Man::new(grammar).render(&mut page).expect("memory takes any write"),
        Some(folder) => {
            let written =
                fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(grammar, folder));
            written.map_err(|why| Error::Input(unwritable("the pages", folder, why)))?;
        }
    }
    answer(&page, run)
}

fn answer(text: &[u8], run: &Run) -> ! {
    run.answer(
        Status::Ok,
        || json!({"text": String::from_utf8_lossy(text)}),
        |out| out.write_all(text),
    )
}
