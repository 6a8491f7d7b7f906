(** TensorFlow's queue as an executable function: [step] arrives, cancels or
    flushes. This file has definitions only, and reads beside docs/queues.md.
    Theorems.v states what is proved of it.

    Tensors are left out, and with them validation and padding. A call of one
    element is a batch of 1. *)

From Coq Require Import Arith Bool List.
From Sluice Require Import Buffer.
Import ListNotations.

Inductive dialect := TF2 | TF0.

Record config := Config { kind : discipline; capacity : nat; version : dialect }.

(** * Calls and their outcomes *)

Inductive op :=
| Enqueue (batch : list elem)
| Dequeue (up_to : bool) (n : nat)
| Close (cancel_pending_enqueues : bool)
| Size
| IsClosed.

(** How a call ends. [back] is handed back to the caller along with the error. *)
Inductive outcome :=
(* On arrival. *)
| Done                                  (* OK: a batch of 0, or a cancelling Close *)
| Answered (value : nat)                (* OK: Size, or IsClosed as 0 or 1 *)
| Unimplemented                         (* UNIMPLEMENTED *)
| NeverStarted (back : list elem)       (* CANCELLED before it arrived *)
(* At the head of the enqueue line. *)
| Enqueued                              (* OK: an enqueue, or a graceful Close *)
| Refused (back : list elem)            (* CANCELLED, or ABORTED in tf0: closed *)
(* At the head of the dequeue line. *)
| Dequeued (batch : list elem)          (* OK *)
| Exhausted (requested size : nat) (back : list elem)  (* OUT_OF_RANGE *)
(* Anywhere in a line. *)
| Evicted (back : list elem)            (* CANCELLED by a cancelling Close *)
| EnqueueCancelled (back : list elem)   (* CANCELLED *)
| DequeueCancelled (back : list elem).  (* CANCELLED *)

(** * State *)

Inductive enqueuer := Putting (id : nat) (rest : list elem) | Closing (id : nat).

Definition enqueuer_id e := match e with Putting id _ | Closing id => id end.
Definition unsent e := match e with Putting _ rest => rest | Closing _ => [] end.

Record dequeuer := Taking { dequeuer_id : nat; up_to : bool; need : nat; held : list elem }.

(** [ended] is the output: every call that has ended, oldest first. No rule reads it. *)
Record queue := Queue {
  buffer : list elem;
  takes : nat;
  closed : bool;
  enqueuers : list enqueuer;
  dequeuers : list dequeuer;
  ended : list (nat * outcome)
}.

Definition empty := Queue [] 0 false [] [] [].
Definition size q := length (buffer q).

Definition with_buffer b q := Queue b (takes q) (closed q) (enqueuers q) (dequeuers q) (ended q).
Definition count_take q := Queue (buffer q) (S (takes q)) (closed q) (enqueuers q) (dequeuers q) (ended q).
Definition set_closed q := Queue (buffer q) (takes q) true (enqueuers q) (dequeuers q) (ended q).
Definition with_enqueuers l q := Queue (buffer q) (takes q) (closed q) l (dequeuers q) (ended q).
Definition with_dequeuers l q := Queue (buffer q) (takes q) (closed q) (enqueuers q) l (ended q).
Definition finish_all l q := Queue (buffer q) (takes q) (closed q) (enqueuers q) (dequeuers q) (ended q ++ l).
Definition finish id o := finish_all [(id, o)].

Notation "q |> f" := (f q) (at level 50, left associativity, only parsing).

(** * Arrive *)

Definition batch_of o := match o with Enqueue batch => batch | _ => [] end.

Definition arrive (c : config) (id : nat) (cancelled : bool) (o : op) (q : queue) : queue :=
  if cancelled then q |> finish id (NeverStarted (batch_of o)) else
  match o, version c with
  | Dequeue true _, TF0 => q |> finish id Unimplemented
  | Size, _ => q |> finish id (Answered (size q))
  | IsClosed, _ => q |> finish id (Answered (Nat.b2n (closed q)))
  | Enqueue [], _ | Dequeue _ 0, _ => q |> finish id Done
  | Enqueue batch, _ => q |> with_enqueuers (enqueuers q ++ [Putting id batch])
  | Close false, _ => q |> with_enqueuers (enqueuers q ++ [Closing id])
  | Dequeue up_to n, _ => q |> with_dequeuers (dequeuers q ++ [Taking id up_to n []])
  | Close true, _ =>
      q |> set_closed |> with_enqueuers []
        |> finish_all (map (fun e => (enqueuer_id e, Evicted (unsent e))) (enqueuers q))
        |> finish id Done
  end.

(** * Cancel *)

(** A parked Close ignores cancellation. *)
Definition cancels_enqueuer id e := match e with Putting i _ => i =? id | Closing _ => false end.
Definition cancels_dequeuer id d := dequeuer_id d =? id.

Definition cancel (id : nat) (q : queue) : queue :=
  q |> with_enqueuers (filter (fun e => negb (cancels_enqueuer id e)) (enqueuers q))
    |> with_dequeuers (filter (fun d => negb (cancels_dequeuer id d)) (dequeuers q))
    |> finish_all (map (fun e => (enqueuer_id e, EnqueueCancelled (unsent e)))
                       (filter (cancels_enqueuer id) (enqueuers q)))
    |> finish_all (map (fun d => (dequeuer_id d, DequeueCancelled (held d)))
                       (filter (cancels_dequeuer id) (dequeuers q))).

(** * Flush

    [serve_enqueuer] and [serve_dequeuer] make one move for the head of a line,
    or give [None] if it cannot move. *)

Definition serve_enqueuer (c : config) (q : queue) : option queue :=
  match enqueuers q with
  | [] => None
  | e :: line =>
      let leave o := q |> with_enqueuers line |> finish (enqueuer_id e) o in
      if closed q then Some (leave (Refused (unsent e))) else
      match e with
      | Closing _ => Some (leave Enqueued |> set_closed)
      | Putting _ [] => Some (leave Enqueued)
      | Putting id (x :: rest) =>
          if size q <? capacity c
          then Some (q |> with_buffer (put (kind c) x (buffer q))
                       |> with_enqueuers (Putting id rest :: line))
          else None
      end
  end.

Definition is_priority c := match kind c with Priority => true | _ => false end.
Definition puts_back c := match version c with TF2 => negb (is_priority c) | TF0 => false end.

(** How many elements must be in the buffer for a dequeue that needs [k] to take one. *)
Definition threshold (c : config) (closed : bool) (k : nat) : nat :=
  match kind c with
  | Fifo => 1
  | Shuffle floor _ => if closed then 1 else floor + 1
  | Priority => k
  end.

Definition serve_dequeuer (c : config) (q : queue) : option queue :=
  match dequeuers q with
  | [] => None
  | Taking id up_to k held :: line =>
      let leave o := q |> with_dequeuers line |> finish id o in
      let take_one :=
        let taken := take (kind c) (takes q) (buffer q) in
        q |> with_buffer (snd taken) |> count_take
          |> with_dequeuers (Taking id up_to (k - 1) (held ++ [fst taken]) :: line) in
      if k =? 0 then Some (leave (Dequeued held))
      else if closed q && (size q <? k) then
        if puts_back c then
          let b := put_back (kind c) held (buffer q) in
          if up_to && (0 <? length b)
          then Some (q |> with_buffer b |> with_dequeuers (Taking id up_to (length b) [] :: line))
          else Some (leave (Exhausted k (size q) []) |> with_buffer b)
        (* A priority queue's DequeueUpTo takes all that is left, and still fails. *)
        else if up_to && (0 <? size q) then Some take_one
        else Some (leave (Exhausted k (size q) held))
      else if threshold c (closed q) k <=? size q then Some take_one
      else None
  end.

(** Every move lessens [work], so it is fuel enough for any run of moves
    (theorem [flush_terminates]). *)
Definition work (q : queue) : nat :=
  list_sum (map (fun e => 1 + length (unsent e)) (enqueuers q)) +
  list_sum (map (fun d => let n := need d + length (held d) in 1 + need d + n * n) (dequeuers q)).

Fixpoint iterate (f : queue -> option queue) (fuel : nat) (q : queue) : queue :=
  match fuel, f q with
  | S fuel, Some q => iterate f fuel q
  | _, _ => q
  end.

Definition exhaust f q := iterate f (work q) q.

(** A round serves the enqueue line for as long as it moves, then the dequeue line. *)
Definition round (c : config) (q : queue) : option queue :=
  match serve_enqueuer c q, serve_dequeuer c q with
  | None, None => None
  | _, _ => Some (q |> exhaust (serve_enqueuer c) |> exhaust (serve_dequeuer c))
  end.

Definition flush (c : config) : queue -> queue := exhaust (round c).

(** * Runs *)

Inductive action := Arrive (id : nat) (cancelled : bool) (o : op) | Cancel (id : nat) | Flush.

Definition step (c : config) (q : queue) (a : action) : queue :=
  match a with
  | Arrive id cancelled o => arrive c id cancelled o q
  | Cancel id => cancel id q
  | Flush => flush c q
  end.

(** A flush may stand anywhere in [h], so this is the split condition. *)
Definition run (c : config) (h : list action) : queue := fold_left (step c) h empty.

(** The atomic condition is the special case in which every step flushes at once. *)
Definition atomically (h : list action) : list action := flat_map (fun a => [a; Flush]) h.
