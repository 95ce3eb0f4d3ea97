; The direct lane makes the shortest plan, at 9. The motorway costs 11.3, or 5.8 with a pass.
(define (problem to-the-coast)
  (:domain tolls)
  (:objects home junction coast - town)
  (:init
    (at home) (kiosk home)
    (road home coast) (= (fuel home coast) 9)
    (road home junction) (motorway home junction) (= (fuel home junction) 1.1)
    (road junction coast) (motorway junction coast) (= (fuel junction coast) 2.2)
    (= (total-cost) 0))
  (:goal (and (at coast) (parked)))
  (:metric minimize (total-cost)))
