; Plain STRIPS, without types. Frogs sit on a row of stones, and each moves only the way it faces.
(define (domain frogs)
  (:requirements :strips)

  (:predicates
    (next ?way ?stone ?neighbour)   ; static: no action changes it
    (frog ?way ?stone)
    (opposite ?way ?other)
    (free ?stone))

  (:action hop
    :parameters (?way ?from ?to)
    :precondition (and (frog ?way ?from) (next ?way ?from ?to) (free ?to))
    :effect (and (frog ?way ?to) (free ?from) (not (frog ?way ?from)) (not (free ?to))))

  ; A frog may leap over one that faces it.
  (:action leap
    :parameters (?way ?from ?over ?to ?other)
    :precondition (and (frog ?way ?from) (opposite ?way ?other) (frog ?other ?over)
                       (next ?way ?from ?over) (next ?way ?over ?to) (free ?to))
    :effect (and (frog ?way ?to) (free ?from) (not (frog ?way ?from)) (not (free ?to)))))
