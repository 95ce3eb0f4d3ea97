; There is no plan. Each goal can be reached, but one run passes the lake and the other the forest.
(define (problem both-runs)
  (:domain one-way)
  (:objects summit lake forest village - place)
  (:init
    (at summit)
    (slope summit lake) (slope lake village)
    (slope summit forest) (slope forest village))
  (:goal (and (seen lake) (seen forest))))
