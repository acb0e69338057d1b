; Integers are immediates: they take no object. `if` asks whether one is not zero.
(define sum (lambda (n) (if n (+ n (sum (+ n -1))) 0)))
(print (sum 100))

; A closure keeps its environment alive.
(define adder (lambda (a) (lambda (b) (+ a b))))
(print ((adder 40) 2))

; The type Point is local to this call. Its instance owns it, and so may outlive the call.
(define point (lambda (x y) (record Point x y) (Point x y)))
(print (get (point 3 4) y))

; A leak: two records own each other. The report uses the names given here.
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
