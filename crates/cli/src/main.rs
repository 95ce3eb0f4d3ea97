//! The `shakey` binary.

#[global_allocator]
static ALLOCATOR: shakey_cli::Allocator = shakey_cli::Allocator;

fn main() {
    shakey_cli::main(std::env::args_os().collect())
}
