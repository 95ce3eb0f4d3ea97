; Action costs: decimal, from static functions, summed, conditional and zero.
(define (domain tolls)
  (:requirements :typing :negative-preconditions :conditional-effects :action-costs)
  (:types town)

  (:predicates
    (at ?t - town)
    (road ?from ?to - town)
    (motorway ?from ?to - town)
    (kiosk ?t - town)
    (has-pass)
    (parked))

  (:functions
    (fuel ?from ?to - town) - number
    (total-cost) - number)

  ; The increases add up.
  (:action drive
    :parameters (?from ?to - town)
    :precondition (and (at ?from) (road ?from ?to) (not (parked)))
    :effect (and (at ?to) (not (at ?from))
                 (increase (total-cost) (fuel ?from ?to))
                 (when (and (motorway ?from ?to) (not (has-pass)))
                   (increase (total-cost) 4))))

  (:action buy-pass
    :parameters (?t - town)
    :precondition (and (at ?t) (kiosk ?t))
    :effect (and (has-pass) (increase (total-cost) 2.5)))

  ; With no increase, an action is free.
  (:action park
    :parameters ()
    :effect (parked)))
