(** The words in which Theorems.v is written. Definitions only. *)

From Coq Require Import List.
From Sluice Require Import Buffer Queue.
Import ListNotations.

(** * Where elements are *)

Definition offered (h : list action) : list elem :=
  flat_map (fun a => match a with Arrive _ _ o => batch_of o | _ => [] end) h.

Definition delivered (q : queue) : list elem :=
  flat_map (fun e => match snd e with Dequeued batch => batch | _ => [] end) (ended q).

Definition back_of (o : outcome) : list elem :=
  match o with
  | NeverStarted back | Refused back | Exhausted _ _ back
  | Evicted back | EnqueueCancelled back | DequeueCancelled back => back
  | _ => []
  end.

Definition handed_back q := flat_map (fun e => back_of (snd e)) (ended q).
Definition in_hand q := flat_map held (dequeuers q).
Definition waiting q := flat_map unsent (enqueuers q).

(** When a call may end with elements handed back, given the actions [h]. *)
Definition may_hand_back (c : config) (h : list action) (is_closed : bool) (id : nat) (o : outcome) :=
  match o with
  | NeverStarted back => In (Arrive id true (Enqueue back)) h
  | Refused _ => is_closed = true
  | Evicted _ => exists closer, In (Arrive closer false (Close true)) h
  | EnqueueCancelled _ => In (Cancel id) h
  | DequeueCancelled _ => In (Cancel id) h /\ kind c <> Priority
  | Exhausted _ _ _ =>
      is_closed = true /\
      (version c = TF0 \/ kind c = Priority /\ exists n, In (Arrive id false (Dequeue true n)) h)
  | _ => False
  end.

(** * Where calls are *)

Definition arrivals (h : list action) : list nat :=
  flat_map (fun a => match a with Arrive id _ _ => [id] | _ => [] end) h.

Definition ended_calls q := map fst (ended q).
Definition enqueue_line q := map enqueuer_id (enqueuers q).
Definition dequeue_line q := map dequeuer_id (dequeuers q).

(** The calls that a flush has ended, oldest first. *)
Definition served_enqueuers q :=
  flat_map (fun e => match snd e with Enqueued | Refused _ => [fst e] | _ => [] end) (ended q).
Definition served_dequeuers q :=
  flat_map (fun e => match snd e with Dequeued _ | Exhausted _ _ _ => [fst e] | _ => [] end) (ended q).

(** * Reasons to stay parked

    These are written without the flush's own tests, which they check. *)

Definition floor c := match kind c with Shuffle floor _ => floor | _ => 0 end.

Definition enqueuer_must_wait c q e :=
  closed q = false /\ unsent e <> [] /\ capacity c <= size q.

Definition dequeuer_must_wait c q d :=
  closed q = false /\ 0 < need d /\ (size q <= floor c \/ kind c = Priority /\ size q < need d).
