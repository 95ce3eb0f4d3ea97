; Negative conditions and equality.
(define (domain seating)
  (:requirements :strips :typing :negative-preconditions :equality)
  (:types guest chair)

  (:predicates
    (sits ?g - guest ?c - chair)
    (taken ?c - chair)
    (wobbly ?c - chair))

  (:action move
    :parameters (?g - guest ?from ?to - chair)
    :precondition (and (sits ?g ?from) (not (taken ?to)) (not (wobbly ?to)))
    :effect (and (sits ?g ?to) (taken ?to) (not (sits ?g ?from)) (not (taken ?from))))

  ; It takes two guests, and an empty chair. Without the inequality, one guest could be both.
  (:action mend
    :parameters (?holder ?fixer - guest ?c - chair)
    :precondition (and (not (= ?holder ?fixer)) (wobbly ?c) (not (taken ?c)))
    :effect (not (wobbly ?c))))
