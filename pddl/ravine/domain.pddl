; Outcomes with probabilities (PPDDL). Where they add up to less than 1, the rest is "no change".
(define (domain ravine)
  (:requirements :typing :probabilistic-effects)
  (:types place)

  (:predicates
    (at ?p - place)
    (trail ?from ?to - place)
    (scree ?from ?to - place)
    (rope-bridge ?from ?to - place)
    (fallen))

  (:action hike
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (trail ?from ?to))
    :effect (and (at ?to) (not (at ?from))))

  ; A slip costs only another try.
  (:action scramble
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (scree ?from ?to))
    :effect (probabilistic 4/5 (and (at ?to) (not (at ?from)))))

  ; Nothing undoes a fall.
  (:action cross
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (rope-bridge ?from ?to))
    :effect (and (not (at ?from))
                 (probabilistic 0.7 (at ?to)
                                0.3 (fallen)))))
