; Derived predicates: no action sets them; rules compute them afresh in every state.
(define (domain irrigation)
  (:requirements :adl :derived-predicates)
  (:types field)

  (:predicates
    (spring ?f - field)
    (channel ?from ?to - field)
    (open ?from ?to - field)
    (harvested ?f - field)
    (wet ?f - field)
    (firm ?f - field))

  ; Recursive. Water must come from a spring: a ring of open channels does not keep itself wet.
  (:derived (wet ?f - field) (spring ?f))
  (:derived (wet ?f - field)
    (exists (?above - field) (and (wet ?above) (open ?above ?f))))

  ; This negates `wet`, so it is computed once `wet` is complete.
  (:derived (firm ?f - field) (not (wet ?f)))

  (:action open-gate
    :parameters (?from ?to - field)
    :precondition (and (channel ?from ?to) (not (open ?from ?to)))
    :effect (open ?from ?to))

  (:action close-gate
    :parameters (?from ?to - field)
    :precondition (open ?from ?to)
    :effect (not (open ?from ?to)))

  (:action harvest
    :parameters (?f - field)
    :precondition (firm ?f)
    :effect (harvested ?f)))
