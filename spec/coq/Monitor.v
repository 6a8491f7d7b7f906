(** The patterns that the checker's monitor looks for in a simple history, and what it
    means for such a history to be legal. The patterns read beside
    linearizability/internal/checking/monitor, which finds them faster. Definitions only.

    Time is the index of an event in the history, and moment [t] lies between events
    [t] and [t + 1]. *)

From Coq Require Import Arith Bool List ZArith.
From Sluice Require Import Buffer Queue Terms.
Import ListNotations.

(** * Simple histories *)

(** An Enqueue or a Dequeue of one element that has succeeded. Its id is the time [called]. *)
Record call := Call { is_enqueue : bool; moved : elem; called : nat; returned : nat }.

(** No two calls start at one time, and no element is enqueued twice. *)
Definition simple (calls : list call) := forall j k, In j calls -> In k calls ->
  called j = called k \/ is_enqueue j = true /\ is_enqueue k = true /\ moved j = moved k -> j = k.

(** * Legal orders *)

Definition arrival k := Arrive (called k) false (if is_enqueue k then Enqueue [moved k] else Dequeue false 1).
Definition ending k := (called k, if is_enqueue k then Enqueued else Dequeued [moved k]).

(** An order gives the steps that the queue takes at each moment. These are all before event [t]. *)
Definition steps_before (order : nat -> list action) t := flat_map order (seq 0 t).

(** A call arrives at most once, and not before it is made. Flushes may come at any time,
    as under the split condition. By its return, the queue has ended each call as the
    history says. *)
Definition legal_order c calls order :=
  (forall t a, In a (order t) -> a = Flush \/ exists k, In k calls /\ a = arrival k /\ called k <= t) /\
  (forall t, NoDup (arrivals (steps_before order t))) /\
  (forall k, In k calls -> In (ending k) (ended (run c (steps_before order (returned k))))).

(** * Patterns *)

Section Patterns.
  Variable calls : list call.

  Definition same x y := (tag x =? tag y) && (priority x =? priority y)%Z.
  Definition enqueues := filter is_enqueue calls.
  Definition dequeues := filter (fun k => negb (is_enqueue k)) calls.
  Definition moving x := filter (fun k => same (moved k) x).

  (** No dequeue that got [x] had been made by time [t]. *)
  Definition untaken x t := forallb (fun d => t <? called d) (moving x dequeues).

  (** An element came out that nobody had begun to enqueue, or came out twice. *)
  Definition from_nowhere := existsb (fun d =>
    forallb (fun e => returned d <? called e) (moving (moved d) enqueues) ||
    existsb (fun other => negb (called other =? called d)) (moving (moved d) dequeues)) dequeues.

  (** Some enqueue and dequeue of one element pass the test. *)
  Definition some_delivery test := existsb (fun d => existsb (fun e => test e d) (moving (moved d) enqueues)) dequeues.

  (** An older element had not come out when this one had. *)
  Definition out_of_turn := some_delivery (fun e d =>
    existsb (fun older => (returned older <? called e) && untaken (moved older) (returned d)) enqueues).

  (** At every moment at which it can have been taken, a smaller priority was surely there. *)
  Definition not_smallest := some_delivery (fun e d =>
    let earliest := Nat.max (called e) (called d) in
    forallb (fun t => existsb (fun smaller =>
        (priority (moved smaller) <? priority (moved e))%Z && (returned smaller <=? t) && untaken (moved smaller) t) enqueues)
      (seq earliest (returned d - earliest))).
End Patterns.

Inductive pattern := FromNowhere | OutOfTurn | NotSmallest.

(** The first pattern that shows, of those that are faults in this kind of queue. *)
Definition monitor (k : discipline) calls : option pattern :=
  if from_nowhere calls then Some FromNowhere else
  match k with
  | Fifo => if out_of_turn calls then Some OutOfTurn else None
  | Priority => if not_smallest calls then Some NotSmallest else None
  | Shuffle _ _ => None
  end.
