; With luck, the match does it in five steps. If it goes out, the flint works sooner or later, so
; there is a strong-cyclic policy. No bound on the steps is certain, so there is no strong one.
(define (problem dusk)
  (:domain campfire)
  (:objects twigs log - fuel)
  (:init (has-match))
  (:goal (and (burning twigs) (burning log))))
