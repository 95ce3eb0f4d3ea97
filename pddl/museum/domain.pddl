; Conditions with `or`, `imply`, `exists` and `forall`. A guard closes a museum for the night.
(define (domain museum)
  (:requirements :typing :negative-preconditions :disjunctive-preconditions
                 :quantified-preconditions)
  (:types room key window)

  (:predicates
    (in ?r - room)
    (passage ?a ?b - room)
    (locked ?r - room)
    (opens ?k - key ?r - room)
    (hangs ?k - key ?r - room)
    (has ?k - key)
    (part-of ?w - window ?r - room)
    (open ?w - window)
    (armed ?r - room))

  ; Passages lead both ways. A locked room needs some key that fits.
  (:action walk
    :parameters (?from ?to - room)
    :precondition (and (in ?from)
                       (or (passage ?from ?to) (passage ?to ?from))
                       (not (armed ?to))
                       (imply (locked ?to) (exists (?k - key) (and (has ?k) (opens ?k ?to)))))
    :effect (and (in ?to) (not (in ?from))))

  (:action take
    :parameters (?k - key ?r - room)
    :precondition (and (in ?r) (hangs ?k ?r))
    :effect (and (has ?k) (not (hangs ?k ?r))))

  (:action shut
    :parameters (?w - window ?r - room)
    :precondition (and (in ?r) (part-of ?w ?r) (open ?w))
    :effect (not (open ?w)))

  ; An alarm is set from outside its room, once all the room's windows are shut.
  (:action arm
    :parameters (?r - room)
    :precondition (and (not (in ?r))
                       (forall (?w - window) (imply (part-of ?w ?r) (not (open ?w)))))
    :effect (armed ?r)))
