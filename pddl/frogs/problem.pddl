; Turn  > > _ < <  into  < < _ > >.  No frog can go back, so most moves lead to a dead end.
(define (problem two-a-side)
  (:domain frogs)
  (:objects east west s1 s2 s3 s4 s5)
  (:init
    (opposite east west) (opposite west east)
    (next east s1 s2) (next east s2 s3) (next east s3 s4) (next east s4 s5)
    (next west s5 s4) (next west s4 s3) (next west s3 s2) (next west s2 s1)
    (frog east s1) (frog east s2) (free s3) (frog west s4) (frog west s5))
  (:goal (and (frog west s1) (frog west s2) (frog east s4) (frog east s5))))
