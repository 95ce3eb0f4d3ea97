; Sand and lime fill the truck exactly, so the bricks need a trip of their own. The tank does not
; last for three direct drives, and one must go by the garage: 4 + 5.5 + 4 = 13.5.
(define (problem building-site)
  (:domain haulage)
  (:objects
    yard garage site - place
    sand lime bricks - crate)
  (:init
    (truck-at yard) (pump garage)
    (= (fuel) 7) (= (tank-size) 8) (= (fuel-used) 0)
    (= (load) 0) (= (capacity) 0.3)
    (at sand yard) (= (weight sand) 0.1)
    (at lime yard) (= (weight lime) 0.2)
    (at bricks yard) (= (weight bricks) 0.25)
    (= (fuel-needed yard site) 4) (= (fuel-needed site yard) 4)
    (= (fuel-needed yard garage) 3) (= (fuel-needed garage yard) 3)
    (= (fuel-needed site garage) 2.5) (= (fuel-needed garage site) 2.5))
  (:goal (and (at sand site) (at lime site) (at bricks site)))
  (:metric minimize (fuel-used)))
