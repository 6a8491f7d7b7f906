(** A flush is a finite run of small moves. Every invariant is proved of single
    moves, so it also holds at each moment within a flush. *)

From Coq Require Import Arith Bool Lia List Psatz.
From Sluice Require Import Buffer BufferFacts Queue.
Import ListNotations.

(** All that [serve_enqueuer] and [serve_dequeuer] can do, in a form for case analysis. *)
Inductive move (c : config) : queue -> queue -> Prop :=
| refuse b t e es ds log :
    move c (Queue b t true (e :: es) ds log)
           (Queue b t true es ds (log ++ [(enqueuer_id e, Refused (unsent e))]))
| close b t id es ds log :
    move c (Queue b t false (Closing id :: es) ds log) (Queue b t true es ds (log ++ [(id, Enqueued)]))
| enqueued b t id es ds log :
    move c (Queue b t false (Putting id [] :: es) ds log) (Queue b t false es ds (log ++ [(id, Enqueued)]))
| put_one b t id x rest es ds log (Room : length b < capacity c) :
    move c (Queue b t false (Putting id (x :: rest) :: es) ds log)
           (Queue (put (kind c) x b) t false (Putting id rest :: es) ds log)
| dequeued b t cl es id u hs ds log :
    move c (Queue b t cl es (Taking id u 0 hs :: ds) log) (Queue b t cl es ds (log ++ [(id, Dequeued hs)]))
| restart b t es id k hs ds log (Back : puts_back c = true) (Short : length b < k) :
    move c (Queue b t true es (Taking id true k hs :: ds) log)
           (Queue (put_back (kind c) hs b) t true es
                  (Taking id true (length (put_back (kind c) hs b)) [] :: ds) log)
| give_up b t es id u k hs ds log (Back : puts_back c = true) (Short : length b < k) :
    move c (Queue b t true es (Taking id u k hs :: ds) log)
           (Queue (put_back (kind c) hs b) t true es ds (log ++ [(id, Exhausted k (length b) [])]))
| hand_back b t es id u k hs ds log (Back : puts_back c = false) (Short : length b < k) :
    move c (Queue b t true es (Taking id u k hs :: ds) log)
           (Queue b t true es ds (log ++ [(id, Exhausted k (length b) hs)]))
| take_one b t cl es id u k hs ds log (Needs : 0 < k) (Has : 0 < length b)
    (May : threshold c cl k <= length b \/ cl = true /\ u = true) :
    move c (Queue b t cl es (Taking id u k hs :: ds) log)
           (Queue (snd (take (kind c) t b)) (S t) cl es
                  (Taking id u (k - 1) (hs ++ [fst (take (kind c) t b)]) :: ds) log).

Ltac fields :=
  unfold size, finish, finish_all, with_buffer, count_take, set_closed, with_enqueuers, with_dequeuers in *;
  cbn [buffer takes closed enqueuers dequeuers ended dequeuer_id up_to need held] in *.

Lemma serve_enqueuer_moves c q q' : serve_enqueuer c q = Some q' -> move c q q'.
Proof.
  destruct q as [b t cl [|e es] ds log]; unfold serve_enqueuer; fields; [easy|].
  destruct cl; [|destruct e as [id [|x rest]|id]]; try (intros [= <-]; constructor).
  destruct (Nat.ltb_spec (length b) (capacity c)); intros [= <-]. now constructor.
Qed.

Lemma serve_dequeuer_moves c q q' : serve_dequeuer c q = Some q' -> move c q q'.
Proof.
  destruct q as [b t cl es [|[id u k hs] ds] log]; unfold serve_dequeuer; fields; [easy|].
  destruct (Nat.eqb_spec k 0) as [->|K]; [intros [= <-]; constructor|].
  destruct (cl && _) eqn:S.
  - apply andb_prop in S as [-> S%Nat.ltb_lt].
    destruct (puts_back c) eqn:P, (u && _) eqn:U; intros [= <-];
      try apply andb_prop in U as [-> U%Nat.ltb_lt]; constructor; auto; lia.
  - destruct (Nat.leb_spec (threshold c cl k) (length b)) as [T|]; intros [= <-].
    constructor; auto; try lia. unfold threshold in T. destruct (kind c), cl; lia.
Qed.

(** * Termination *)

Lemma move_works c q q' : move c q q' -> work q' < work q.
Proof.
  destruct 1; unfold work, list_sum; fields; cbn [map fold_right unsent length need held];
    rewrite ?put_back_length, ?app_length; cbn [length]; nia.
Qed.

Definition lessens (f : queue -> option queue) := forall q q', f q = Some q' -> work q' < work q.

Lemma iterate_keeps (P : queue -> Prop) f : (forall q q', f q = Some q' -> P q -> P q') ->
  forall fuel q, P q -> P (iterate f fuel q).
Proof. intros H. induction fuel; intros q Q; cbn; [easy|]. destruct (f q) eqn:E; eauto. Qed.

Lemma iterate_stuck f fuel q : f q = None -> iterate f fuel q = q.
Proof. intros H. destruct fuel; cbn; now rewrite ?H. Qed.

Lemma iterate_ends f : lessens f -> forall fuel q, work q <= fuel ->
  f (iterate f fuel q) = None /\ forall more, iterate f (fuel + more) q = iterate f fuel q.
Proof.
  intros L. induction fuel; intros q W; destruct (f q) as [q'|] eqn:E;
    try (split; intros; now rewrite !iterate_stuck); pose proof (L _ _ E); [lia|].
  cbn. rewrite E. apply IHfuel. lia.
Qed.

Lemma exhaust_work f q : lessens f ->
  match f q with None => exhaust f q = q | Some _ => work (exhaust f q) < work q end.
Proof.
  intros L. unfold exhaust. destruct (f q) as [q'|] eqn:E; [|now apply iterate_stuck].
  pose proof (L _ _ E). destruct (work q) as [|w]; [lia|]. cbn. rewrite E.
  apply iterate_keeps; [|easy]. intros ? ? ?%L. lia.
Qed.

Lemma round_lessens c : lessens (round c).
Proof.
  assert (E : lessens (serve_enqueuer c)) by (intros q q' H%serve_enqueuer_moves; now apply (move_works c)).
  assert (D : lessens (serve_dequeuer c)) by (intros q q' H%serve_dequeuer_moves; now apply (move_works c)).
  intros q q'. unfold round.
  pose proof (exhaust_work _ q E) as A. pose proof (exhaust_work _ (exhaust (serve_enqueuer c) q) D) as B.
  destruct (serve_enqueuer c q).
  - intros [= <-]. destruct (serve_dequeuer c _); [lia | now rewrite B].
  - rewrite A in *. destruct (serve_dequeuer c q); now intros [= <-].
Qed.

Lemma flush_stuck c q : serve_enqueuer c (flush c q) = None /\ serve_dequeuer c (flush c q) = None.
Proof.
  destruct (iterate_ends _ (round_lessens c) _ q (le_n _)) as [H _].
  change (round c (flush c q) = None) in H. unfold round in H.
  now destruct (serve_enqueuer c _), (serve_dequeuer c _).
Qed.

Lemma flush_keeps c (P : queue -> Prop) :
  (forall q q', move c q q' -> P q -> P q') -> forall q, P q -> P (flush c q).
Proof.
  intros M q. apply iterate_keeps. clear q. intros q q' R Q.
  assert (q' = exhaust (serve_dequeuer c) (exhaust (serve_enqueuer c) q)) as ->.
  { unfold round in R. destruct (serve_enqueuer c q), (serve_dequeuer c q); congruence. }
  apply (iterate_keeps P); [|apply (iterate_keeps P)]; eauto using serve_enqueuer_moves, serve_dequeuer_moves.
Qed.

(** * Every moment of a run *)

(** [moment c h q]: the queue can be [q] once the actions [h] have begun, the
    last of which may be a flush that is still under way. *)
Inductive moment (c : config) : list action -> queue -> Prop :=
| at_start : moment c [] empty
| at_arrive h q id x o : moment c h q -> moment c (h ++ [Arrive id x o]) (arrive c id x o q)
| at_cancel h q id : moment c h q -> moment c (h ++ [Cancel id]) (cancel id q)
| at_flush h q : moment c h q -> moment c (h ++ [Flush]) q
| at_move h q q' : moment c h q -> move c q q' -> moment c h q'.

Lemma run_last c h a : run c (h ++ [a]) = step c (run c h) a.
Proof. unfold run. now rewrite fold_left_app. Qed.

Lemma run_moment c h : moment c h (run c h).
Proof.
  induction h as [|a h IH] using rev_ind; [constructor|]. rewrite run_last.
  destruct a; cbn [step]; try now constructor.
  apply flush_keeps; [intros; eapply at_move; eauto | now constructor].
Qed.
