; The boat carries one or two. Everyone is across after 11 trips; without the rule, 9 would do.
(define (problem three-and-three)
  (:domain missionaries)
  (:objects
    left right - bank
    one-missionary two-missionaries one-cannibal two-cannibals one-of-each - party)
  (:init
    (boat-at left)
    (= (missionaries left) 3) (= (cannibals left) 3)
    (= (missionaries right) 0) (= (cannibals right) 0)
    (= (missionaries-in one-missionary) 1) (= (cannibals-in one-missionary) 0)
    (= (missionaries-in two-missionaries) 2) (= (cannibals-in two-missionaries) 0)
    (= (missionaries-in one-cannibal) 0) (= (cannibals-in one-cannibal) 1)
    (= (missionaries-in two-cannibals) 0) (= (cannibals-in two-cannibals) 2)
    (= (missionaries-in one-of-each) 1) (= (cannibals-in one-of-each) 1))
  (:goal (and (= (missionaries right) 3) (= (cannibals right) 3))))
