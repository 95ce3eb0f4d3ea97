(define (problem monday)
  (:domain post)
  (:objects
    farm mill - place
    bill - letter
    crate - parcel)
  (:init
    (van-at depot)
    (road depot farm) (= (distance depot farm) 4)
    (road farm depot) (= (distance farm depot) 2.5)
    (lies bill farm)
    (lies crate farm))
  (:goal (and (lies bill depot)
              (lies crate depot)
              (empty)))
  (:metric minimize (total-cost))
)
