; Integers are tagged values: they take no object. `if` asks whether one is not zero.
(define sum (lambda (n) (if n (+ n (sum (+ n -1))) 0)))
(print (sum 100))

; A closure keeps its environment alive.
(define adder (lambda (a) (lambda (b) (+ a b))))
(print ((adder 40) 2))

; The type Point is local to this call. Its instance owns it, and so may outlive the call.
(define point (lambda (x y) (record Point x y) (Point x y)))
(print (get (point 3 4) y))

; A hash table. Its keys are integers, names or any other values.
(define sums (table))
(define n 100)
(while n (put sums n (sum n)) (define n (+ n -1)))
(put sums (quote total) (+ (at sums 10) (at sums 20)))
(print (at sums (quote total)))

; A cycle: two records own each other. With --no-collector, the report uses the names given here.
(record Customer account)
(record Account holder balance)
(define open (lambda (customer)
  (set customer account (Account customer 250))
  (get (get customer account) balance)))
(print (open (Customer ())))

; Another: a local function is held by the environment that it captures.
(define twice (lambda (n)
  (define again (lambda () n))
  (+ n (again))))
(print (twice 8))

; And a table that holds itself.
(define knot (lambda (t) (put t 0 t) (put t 1 7) (at (at t 0) 1)))
(print (knot (table)))
