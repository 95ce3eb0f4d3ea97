; A skier can only go downhill.
(define (domain one-way)
  (:requirements :strips :typing)
  (:types place)

  (:predicates
    (at ?p - place)
    (slope ?from ?to - place)
    (seen ?p - place))

  (:action ski
    :parameters (?from ?to - place)
    :precondition (and (at ?from) (slope ?from ?to))
    :effect (and (at ?to) (seen ?to) (not (at ?from)))))
