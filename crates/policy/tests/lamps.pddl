; Switching on may break any subset of the lamps.
(define (domain lamps) (:requirements :adl :non-deterministic)
  (:predicates (on) (broken ?l))
  (:action switch :precondition (not (on))
    :effect (and (on) (forall (?l) (oneof (and) (broken ?l)))))
  (:action mend :parameters (?l) :precondition (and (on) (broken ?l))
    :effect (not (broken ?l))))
