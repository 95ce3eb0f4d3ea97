;   dock ---- hall ---- lab
;   bot, red  blue
(define (problem two-parcels)
  (:domain delivery)
  (:objects bot - robot  red blue - parcel  dock hall lab - room)
  (:init
    (door dock hall) (door hall dock)
    (door hall lab) (door lab hall)
    (at bot dock) (empty bot)
    (stored red dock) (stored blue hall))
  (:goal (and (stored red hall) (stored blue lab))))
