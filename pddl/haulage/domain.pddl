; Numeric fluents: a tank that empties, a load with a limit, and a metric over the fuel burnt.
(define (domain haulage)
  (:requirements :typing :numeric-fluents)
  (:types place crate)

  (:predicates
    (truck-at ?p - place)
    (pump ?p - place)
    (at ?c - crate ?p - place)
    (aboard ?c - crate))

  (:functions
    (fuel) (tank-size) (fuel-used)
    (load) (capacity)
    (weight ?c - crate)
    (fuel-needed ?from ?to - place))

  ; Where `fuel-needed` has no value the comparison is false, so there is no road.
  (:action drive
    :parameters (?from ?to - place)
    :precondition (and (truck-at ?from) (>= (fuel) (fuel-needed ?from ?to)))
    :effect (and (truck-at ?to) (not (truck-at ?from))
                 (decrease (fuel) (fuel-needed ?from ?to))
                 (increase (fuel-used) (fuel-needed ?from ?to))))

  (:action refuel
    :parameters (?p - place)
    :precondition (and (truck-at ?p) (pump ?p))
    :effect (assign (fuel) (tank-size)))

  (:action pick-up
    :parameters (?c - crate ?p - place)
    :precondition (and (truck-at ?p) (at ?c ?p) (<= (+ (load) (weight ?c)) (capacity)))
    :effect (and (aboard ?c) (not (at ?c ?p)) (increase (load) (weight ?c))))

  (:action drop-off
    :parameters (?c - crate ?p - place)
    :precondition (and (truck-at ?p) (aboard ?c))
    :effect (and (at ?c ?p) (not (aboard ?c)) (decrease (load) (weight ?c)))))
