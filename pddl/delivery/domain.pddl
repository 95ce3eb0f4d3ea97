; A robot carries parcels between rooms, one at a time.
(define (domain delivery)
  (:requirements :strips :typing)
  (:types robot parcel room)

  (:predicates
    (door ?from ?to - room)
    (at ?r - robot ?room - room)
    (stored ?p - parcel ?room - room)
    (carrying ?r - robot ?p - parcel)
    (empty ?r - robot))

  (:action drive
    :parameters (?r - robot ?from ?to - room)
    :precondition (and (at ?r ?from) (door ?from ?to))
    :effect (and (at ?r ?to) (not (at ?r ?from))))

  (:action pick-up
    :parameters (?r - robot ?p - parcel ?room - room)
    :precondition (and (at ?r ?room) (stored ?p ?room) (empty ?r))
    :effect (and (carrying ?r ?p) (not (stored ?p ?room)) (not (empty ?r))))

  (:action put-down
    :parameters (?r - robot ?p - parcel ?room - room)
    :precondition (and (at ?r ?room) (carrying ?r ?p))
    :effect (and (stored ?p ?room) (empty ?r) (not (carrying ?r ?p)))))
