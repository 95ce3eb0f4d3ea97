; Planning as if all went well, and replanning when it does not, takes the bridge and falls 3 times
; in 10. The way through the riverbed always arrives, in 4.25 steps on average.
(define (problem to-the-hut)
  (:domain ravine)
  (:objects camp edge riverbed ledge hut - place)
  (:init
    (at camp)
    (trail camp edge)
    (rope-bridge edge hut)
    (trail edge riverbed) (scree riverbed ledge) (trail ledge hut))
  (:goal (at hut)))
