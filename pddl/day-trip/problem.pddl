; Net benefit. Staying at the hotel is a plan too, worth 8. The best rides to the castle, walks to
; the market and then home in the sun, and skips the lighthouse: 30 - 3 - 2 - 5 = 20.
(define (problem sunday)
  (:domain day-trip)
  (:objects hotel castle market lighthouse - place)
  (:init
    (at hotel) (= (total-cost) 0)
    (bus hotel castle) (= (fare hotel castle) 3)
    (bus castle hotel) (= (fare castle hotel) 3)
    (bus castle lighthouse) (= (fare castle lighthouse) 4)
    (bus lighthouse market) (= (fare lighthouse market) 4)
    (path castle market) (shaded castle market)
    (path market castle) (shaded market castle)
    (path hotel market) (path market hotel))
  (:goal (and (at hotel)
              (preference history (seen castle))
              (preference lunch (seen market))
              (preference view (seen lighthouse))))
  (:constraints
    (preference castle-first (sometime-before (at market) (at castle))))
  (:metric maximize
    (- 30 (+ (total-cost)
             (* 10 (is-violated history))
             (* 7 (is-violated lunch))
             (* 5 (is-violated view))
             (* 2 (is-violated cool))
             (* 4 (is-violated castle-first))))))
