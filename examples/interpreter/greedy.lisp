; Runs into the memory limit in three ways, and goes on each time. Run it with --limit 2048.
(record Link next)

(define fill_table (lambda ()
  (define all (table))
  (define n 0)
  (while 1 (put all n all) (define n (+ n 1)))))

(define chain_records (lambda ()
  (define last ())
  (while 1 (define last (Link last)))))

(define chain_closures (lambda ()
  (define wrap (lambda (inner) (define self (lambda () inner)) self))
  (define last ())
  (while 1 (define last (wrap last)))))

(print (try (fill_table) 1))
(print (try (chain_records) 2))
(print (try (chain_closures) 3))
(print (try (get (Link 4) next) 0))
