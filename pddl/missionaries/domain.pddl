; Numeric fluents as counters, and a constraint on every state along the way.
(define (domain missionaries)
  (:requirements :typing :equality :numeric-fluents :constraints)
  (:types bank party)

  (:predicates (boat-at ?b - bank))

  (:functions
    (missionaries ?b - bank)
    (cannibals ?b - bank)
    (missionaries-in ?p - party)
    (cannibals-in ?p - party))

  ; Missionaries are never outnumbered. Stated here, the rule need not clutter the action.
  (:constraints
    (forall (?b - bank)
      (always (or (= (missionaries ?b) 0)
                  (>= (missionaries ?b) (cannibals ?b))))))

  (:action row
    :parameters (?p - party ?from ?to - bank)
    :precondition (and (boat-at ?from) (not (= ?from ?to))
                       (>= (missionaries ?from) (missionaries-in ?p))
                       (>= (cannibals ?from) (cannibals-in ?p)))
    :effect (and (boat-at ?to) (not (boat-at ?from))
                 (decrease (missionaries ?from) (missionaries-in ?p))
                 (increase (missionaries ?to) (missionaries-in ?p))
                 (decrease (cannibals ?from) (cannibals-in ?p))
                 (increase (cannibals ?to) (cannibals-in ?p)))))
