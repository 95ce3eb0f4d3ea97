;   hill --> rice <==> taro --> beans
; Drain the rice and the taro to harvest them, then let the water through to the beans.
(define (problem harvest)
  (:domain irrigation)
  (:objects hill rice taro beans - field)
  (:init
    (spring hill)
    (channel hill rice) (channel rice taro) (channel taro rice) (channel taro beans)
    (open hill rice) (open rice taro) (open taro rice))
  (:goal (and (harvested rice) (harvested taro) (wet beans))))
