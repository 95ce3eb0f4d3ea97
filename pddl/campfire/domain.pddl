; Uncertain outcomes without probabilities (FOND). The answer is a policy, which says what to do
; in whatever state comes about.
(define (domain campfire)
  (:requirements :typing :negative-preconditions :non-deterministic)
  (:types fuel)

  (:predicates
    (has-match)
    (has-tinder)
    (flame)
    (gathered ?f - fuel)
    (damp ?f - fuel)
    (burning ?f - fuel))

  (:action gather
    :parameters (?f - fuel)
    :precondition (not (gathered ?f))
    :effect (and (gathered ?f) (oneof (and) (damp ?f))))

  (:action shave
    :parameters (?f - fuel)
    :precondition (and (gathered ?f) (damp ?f))
    :effect (not (damp ?f)))

  (:action find-tinder
    :parameters ()
    :precondition (not (has-tinder))
    :effect (has-tinder))

  ; The wind may blow out the only match.
  (:action strike-match
    :parameters ()
    :precondition (has-match)
    :effect (and (not (has-match)) (oneof (flame) (and))))

  ; A flint can be tried again and again.
  (:action strike-flint
    :parameters ()
    :precondition (has-tinder)
    :effect (oneof (flame) (and)))

  (:action feed
    :parameters (?f - fuel)
    :precondition (and (flame) (gathered ?f) (not (damp ?f)))
    :effect (burning ?f)))
