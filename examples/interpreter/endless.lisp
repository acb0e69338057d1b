; Makes cycles for ever, in flat memory, and prints how many calls have made them.
(record Link next)

(define tangle (lambda (n)
  (define self (lambda () self))  ; held by the environment that it captures
  (define methods (table))
  (put methods (quote next) (lambda () (+ n 1)))
  (put methods (quote self) methods)
  (define link (Link ()))
  (set link next link)
  ((at methods (quote next)))))

(define calls 0)
(while 1
  (define left 5000)
  (while left
    (define calls (tangle calls))
    (define left (+ left -1)))
  (print calls))
