; Two guests swap chairs by way of the spare one, which must end up empty.
(define (problem swap)
  (:domain seating)
  (:objects host visitor - guest  window door spare - chair)
  (:init
    (sits host window) (taken window)
    (sits visitor door) (taken door)
    (wobbly spare))
  (:goal (and (sits host door) (sits visitor window) (not (taken spare)))))
