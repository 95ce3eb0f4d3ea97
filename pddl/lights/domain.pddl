; Conditional and universal effects. Pressing a lamp flips it and its neighbours.
(define (domain lights)
  (:requirements :typing :negative-preconditions :conditional-effects)
  (:types lamp)

  (:predicates
    (wired ?button ?l - lamp)
    (lit ?l - lamp))

  ; Every `when` reads the state before the step, so the second does not undo the first.
  (:action press
    :parameters (?button - lamp)
    :effect (forall (?l - lamp)
              (and (when (and (wired ?button ?l) (lit ?l)) (not (lit ?l)))
                   (when (and (wired ?button ?l) (not (lit ?l))) (lit ?l))))))
