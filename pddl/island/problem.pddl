;   garage --road-- beach ~~water~~ island
; The van can reach the beach, but only the hovercraft can go on.
(define (problem house-call)
  (:domain island)
  (:objects van - car  skimmer - hovercraft  doctor - person  medicine - crate  beach island - place)
  (:init
    (road garage beach) (water beach island)
    (parked van garage) (parked skimmer garage)
    (at doctor garage) (at medicine beach))
  (:goal (and (at doctor island) (at medicine island))))
