; Types with several parents, `either`, and a constant.
(define (domain island)
  (:requirements :strips :typing)
  (:types
    car boat - vehicle
    hovercraft - car                ; a hovercraft is both a car
    hovercraft - boat               ; and a boat
    vehicle person crate place - object)
  (:constants garage - place)       ; an object that every problem has

  (:predicates
    (road ?from ?to - place)
    (water ?from ?to - place)
    (parked ?v - vehicle ?p - place)
    (fuelled ?v - vehicle)
    (at ?load - (either person crate) ?p - place)
    (aboard ?load - (either person crate) ?v - vehicle))

  (:action refuel
    :parameters (?v - vehicle)
    :precondition (parked ?v garage)
    :effect (fuelled ?v))

  (:action drive
    :parameters (?v - car ?from ?to - place)
    :precondition (and (parked ?v ?from) (road ?from ?to) (fuelled ?v))
    :effect (and (parked ?v ?to) (not (parked ?v ?from))))

  (:action sail
    :parameters (?v - boat ?from ?to - place)
    :precondition (and (parked ?v ?from) (water ?from ?to) (fuelled ?v))
    :effect (and (parked ?v ?to) (not (parked ?v ?from))))

  (:action load
    :parameters (?load - (either person crate) ?v - vehicle ?p - place)
    :precondition (and (at ?load ?p) (parked ?v ?p))
    :effect (and (aboard ?load ?v) (not (at ?load ?p))))

  (:action unload
    :parameters (?load - (either person crate) ?v - vehicle ?p - place)
    :precondition (and (aboard ?load ?v) (parked ?v ?p))
    :effect (and (at ?load ?p) (not (aboard ?load ?v)))))
