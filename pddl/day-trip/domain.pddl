; Preferences: wishes that a plan may ignore, at a price that the problem's metric sets.
(define (domain day-trip)
  (:requirements :typing :action-costs :preferences :constraints)
  (:types place)

  (:predicates
    (at ?p - place)
    (seen ?p - place)
    (bus ?from ?to - place)
    (path ?from ?to - place)
    (shaded ?from ?to - place))

  (:functions
    (fare ?from ?to - place)
    (total-cost))

  (:action ride
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (bus ?from ?to))
    :effect (and (at ?to) (not (at ?from)) (seen ?to)
                 (increase (total-cost) (fare ?from ?to))))

  ; Each walk in the sun violates `cool` once more.
  (:action walk
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (path ?from ?to)
                       (preference cool (shaded ?from ?to)))
    :effect (and (at ?to) (not (at ?from)) (seen ?to))))
