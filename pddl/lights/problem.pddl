; Four lamps in a row, of which only the first is lit.
(define (problem all-out)
  (:domain lights)
  (:objects a b c d - lamp)
  (:init
    (wired a a) (wired a b)
    (wired b a) (wired b b) (wired b c)
    (wired c b) (wired c c) (wired c d)
    (wired d c) (wired d d)
    (lit a))
  (:goal (and (not (lit a)) (not (lit b)) (not (lit c)) (not (lit d)))))
