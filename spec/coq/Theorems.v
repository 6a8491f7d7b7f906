(** Everything that is proved of the queues, of the checker's monitor and of skipping.
    To trust a statement, read it with Buffer.v, Queue.v, Terms.v, Padding.v, Monitor.v,
    [subsequence] in Lists.v and the definitions in Stream.v; Coq checks the rest.

    [c] is any kind, capacity and dialect. [h] is any sequence of arrivals,
    cancels and flushes by any number of clients, so it covers the split
    condition, and the atomic one as [atomically h].

    spec/verify prints a line for each Theorem, Corollary and Example in this file,
    once Print Assumptions has shown that it rests on no axiom. *)

From Coq Require Import Arith Lia List NArith Permutation ZArith.
From Sluice Require Import Buffer BufferFacts Invariants Lists Monitor MonitorFacts Moves Padding PaddingFacts Queue Stream Terms.
Import ListNotations.

(** * Conservation *)

(** Every offered element is in exactly one place. *)
Theorem conservation c h (q := run c h) :
  Permutation (offered h) (delivered q ++ in_hand q ++ buffer q ++ waiting q ++ handed_back q).
Proof. apply (elements_conserved c), run_moment. Qed.

Theorem handed_back_only_as_listed c h id o :
  In (id, o) (ended (run c h)) -> back_of o <> [] -> may_hand_back c h (closed (run c h)) id o.
Proof. apply (proj1 (Forall_forall _ _) (run_excused c h) (id, o)). Qed.

(** * Progress *)

(** The flush ends because nothing moves, and never for want of fuel. *)
Theorem flush_terminates c q :
  round c (flush c q) = None /\ forall more, iterate (round c) (work q + more) q = flush c q.
Proof. apply iterate_ends; [apply round_lessens | easy]. Qed.

(** After a flush, from any state, the head of each line has a reason to wait. *)
Theorem no_lost_wakeup c q (q' := flush c q) :
  (forall e line, enqueuers q' = e :: line -> enqueuer_must_wait c q' e) /\
  (forall d line, dequeuers q' = d :: line -> dequeuer_must_wait c q' d).
Proof. apply flush_heads_wait. Qed.

Theorem nothing_parked_once_closed c q (q' := flush c q) :
  closed q = true \/ closed q' = true -> enqueuers q' = [] /\ dequeuers q' = [].
Proof.
  intros H. assert (C : closed q' = true).
  { destruct H; [|easy]. apply (flush_keeps c (fun q => closed q = true)); [now destruct 1 | easy]. }
  destruct (flush_heads_wait c q) as [E D]. fold q' in E, D. split.
  - destruct (enqueuers q'); [easy|]. destruct (E _ _ eq_refl). congruence.
  - destruct (dequeuers q'); [easy|]. destruct (D _ _ eq_refl). congruence.
Qed.

(** * Calls *)

(** If calls have distinct ids, each is ended once or parked once, and never both. *)
Theorem no_call_ends_twice c h (q := run c h) :
  let calls := ended_calls q ++ enqueue_line q ++ dequeue_line q in
  Permutation (arrivals h) calls /\ (NoDup (arrivals h) -> NoDup calls).
Proof. split; [|apply Permutation_NoDup]; apply (calls_conserved c), run_moment. Qed.

(** In each line, the calls served and then the calls parked stand in order of
    arrival: none is served before, or while, an earlier one waits. Nor does a
    dequeue take anything before it is at the head. *)
Theorem served_in_order c h (q := run c h) :
  subsequence (served_enqueuers q ++ enqueue_line q) (arrivals h) /\
  subsequence (served_dequeuers q ++ dequeue_line q) (arrivals h) /\
  Forall (fun d => held d = []) (tl (dequeuers q)).
Proof.
  pose proof (run_moment c h). repeat split;
    eauto using enqueuers_in_order, dequeuers_in_order, only_head_holds.
Qed.

(** * Size *)

(** Only a put-back takes the size past capacity, and it then stays below the
    [n] of some batch dequeue. *)
Theorem size_bound c h (q := run c h) :
  size q <= capacity c \/
  closed q = true /\ puts_back c = true /\
  exists id up_to n, In (Arrive id false (Dequeue up_to n)) h /\ size q < n.
Proof. apply size_bounded, run_moment. Qed.

(** From the first take until it closes, a shuffle queue is never below its
    floor, not even within a flush. *)
Theorem shuffle_floor c h q min_after_dequeue sample :
  kind c = Shuffle min_after_dequeue sample -> moment c h q ->
  closed q = false -> 0 < takes q -> min_after_dequeue <= size q.
Proof. intros K M. pose proof (floor_kept c h q M) as F. unfold floor in F. now rewrite K in F. Qed.

(** [moment], which is defined in Moves.v, leaves out no state: it has those
    between steps, and those after each move of a flush. *)
Theorem moments_cover_every_run c h :
  moment c h (run c h) /\
  forall q q', moment c h q -> serve_enqueuer c q = Some q' \/ serve_dequeuer c q = Some q' -> moment c h q'.
Proof.
  split; [apply run_moment|].
  intros q q' M [S%serve_enqueuer_moves | S%serve_dequeuer_moves]; now apply at_move with q.
Qed.

(** * Order of elements *)

(** What has been delivered, and then what is still on its way, stands in the
    order offered. By [conservation], only what was handed back is missing. *)
Theorem fifo_in_order c h (q := run c h) : kind c = Fifo ->
  subsequence (delivered q ++ in_hand q ++ buffer q ++ waiting q) (offered h).
Proof. intros K. apply (fifo_order c), run_moment. easy. Qed.

Theorem priority_takes_a_minimum c h q (x := fst (take (kind c) (takes q) (buffer q))) :
  kind c = Priority -> moment c h q -> 0 < size q ->
  In x (buffer q) /\ forall y, In y (buffer q) -> (priority x <= priority y)%Z.
Proof.
  intros K M S. unfold x. rewrite K. split; [now apply nth_In | apply heap_root; now apply (priority_heap c h)].
Qed.

Theorem priority_holds_nothing_while_parked c h :
  kind c = Priority -> Forall (fun d => held d = []) (dequeuers (run c h)).
Proof. apply priority_parks_empty. Qed.

(** * Padding *)

(** A padded batch has a row for each element, and its rows have the least sizes that hold
    them all. Each row has its element's items at their own indices, and zeros elsewhere. *)
Theorem padding_keeps_the_data declared elements (batch := padded_batch declared elements) (sizes := tl (dims batch)) :
  Forall (has_shape declared) elements ->
  let holds_all bound := forall e, In e elements -> Forall2 le (dims e) bound in
  dims batch = length elements :: sizes /\ length (items batch) = volume (dims batch) /\
  holds_all sizes /\ (elements <> [] -> forall bound, holds_all bound -> Forall2 le sizes bound) /\
  forall r e index, nth_error elements r = Some e -> inside index sizes = true ->
    item_at batch (r :: index) = if inside index (dims e) then item_at e index else Some 0%Z.
Proof.
  intros F holds_all. repeat split; [now apply batch_length | exact (padded_dims_hold _ _ F) | intros; now apply padded_dims_least | now apply batch_items].
Qed.

(** * The checker's monitor *)

(** If a simple history shows one of the patterns, no order of the queue's steps explains it. *)
Theorem monitor_is_sound c calls : simple calls -> monitor (kind c) calls <> None -> ~ exists order, legal_order c calls order.
Proof. intros S M [order L]. now apply M, no_pattern with order. Qed.

(** * The random stream *)

Theorem skip_equals_drawing block n s :
  (counter s < 2 ^ 128)%N -> skip block n s = after block (N.to_nat n) s.
Proof. intros H. now apply skip_after, N.mod_small. Qed.

(** * Known answers, and witnesses that the hypotheses above can be met *)

Definition enqueue id tags := Arrive id false (Enqueue (map (fun t => Elem t 0) tags)).

(** At capacity 2, a DequeueMany of 10 leaves 9. *)
Example size_bound_is_reached :
  size (run (Config Fifo 2 TF2)
    (atomically [Arrive 0 false (Dequeue false 10); enqueue 1 (seq 0 9); Arrive 2 false (Close false)])) = 9.
Proof. reflexivity. Qed.

Example floor_is_reached :
  let q := run (Config (Shuffle 2 N.of_nat) 3 TF2)
    (atomically [enqueue 0 (seq 0 3); Arrive 1 false (Dequeue false 3)]) in
  (closed q, takes q, size q) = (false, 1, 2).
Proof. reflexivity. Qed.

Example ties_as_in_tensorflow :
  map tag (delivered (run (Config Priority 10 TF2)
    (atomically [enqueue 0 (seq 0 10); Arrive 1 false (Dequeue false 10)]))) = [0; 2; 6; 9; 8; 5; 7; 4; 1; 3].
Proof. vm_compute. reflexivity. Qed.

(** A column and a row, in a queue of shape [-1, -1]. *)
Example a_batch_is_padded :
  let elements := [Dense [2; 1] [1; 2]%Z; Dense [1; 2] [3; 4]%Z] in
  Forall (has_shape [None; None]) elements /\ padded_batch [None; None] elements = Dense [2; 2; 2] [1; 0; 2; 0; 3; 4; 0; 0]%Z.
Proof. repeat constructor. Qed.

Definition sent n := Call true (Elem n (Z.of_nat n)).
Definition got n := Call false (Elem n (Z.of_nat n)).

Ltac is_simple := intros j k J K; cbn in J, K; intuition (subst; easy).

(** In the last, element 0 and then element 1 is there while element 2 is taken. *)
Example each_pattern_shows :
  let shows k calls pattern := simple calls /\ monitor k calls = Some pattern in
  shows Fifo [got 0 0 1; sent 0 2 3] FromNowhere /\
  shows Fifo [sent 0 0 1; sent 1 2 3; got 1 4 5] OutOfTurn /\
  shows Priority [sent 2 0 1; sent 0 2 3; got 2 4 9; sent 1 5 6; got 0 7 8] NotSmallest.
Proof. repeat split; is_simple. Qed.

(** A dequeue parks, and gets the element of the later of two enqueues that overlap. *)
Example a_history_is_legal :
  let calls := [got 1 0 5; sent 0 1 4; sent 1 2 3] in
  simple calls /\ exists order, legal_order (Config Fifo 2 TF2) calls order.
Proof.
  split; [is_simple|].
  exists (fun t => nth t [[arrival (got 1 0 5); Flush]; []; [arrival (sent 1 2 3); arrival (sent 0 1 4); Flush]] []). repeat split.
  - intros [|[|[|[]]]] a; cbn [nth In]; intuition (subst; auto); right; eexists; (split; [|split; [reflexivity|cbn; lia]]); auto.
  - intros [|[|[|t]]]; unfold steps_before; cbn [seq flat_map nth]; [| | |rewrite <- !seq_shift, !flat_map_map, (flat_map_ext _ (fun _ => [])), flat_map_none by now intros []];
      repeat constructor; cbn; lia.
  - intros k [<-|[<-|[<-|[]]]]; vm_compute; auto.
Qed.

Example philox_as_in_tensorflow :
  samples (philox 1) 4 (start 2) = [3878945999; 2364392915; 1057429302; 168492509]%N.
Proof. vm_compute. reflexivity. Qed.
