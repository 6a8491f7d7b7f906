(** Lemmas for [monitor_is_sound]: what the queue's invariants say of a legal order. *)

From Coq Require Import Arith Bool Lia List Permutation ZArith.
From Sluice Require Import Buffer BufferFacts Invariants Lists Monitor Moves Queue Terms.
Import ListNotations.

(** * Lists *)

Lemma nodup_app {A} (a b : list A) : NoDup (a ++ b) -> NoDup a /\ NoDup b /\ forall x, In x a -> ~ In x b.
Proof.
  induction a as [|y a IH]; cbn; [now repeat constructor|]. rewrite !NoDup_cons_iff, in_app_iff. intros [N H%IH]. intuition; subst; eauto.
Qed.

Lemma same_source {A B} (f : A -> list B) a b x l : NoDup (flat_map f l) -> In a l -> In b l -> In x (f a) -> In x (f b) -> a = b.
Proof.
  induction l as [|y l IH]; [easy|]. intros (_ & N & D)%nodup_app [->|I] [->|J] X Y; auto; destruct (D x); auto; apply in_flat_map; eauto.
Qed.

Lemma sub_in {A} (a b : list A) x : subsequence a b -> In x a -> In x b.
Proof. induction 1; cbn; tauto. Qed.

(** Once a subsequence has left [early] behind, it stays in [late]. *)
Lemma sub_later {A} (x y : A) back late early : forall front, subsequence (front ++ back) (early ++ late) ->
  In x front -> ~ In x early -> In y back -> In y late.
Proof.
  induction early as [|z early IH]; intros front S X N Y; [apply (sub_in _ _ _ S); auto using in_or_app|].
  apply not_in_cons in N as [Z N]. destruct front as [|w front]; [easy|]. inversion S; subst; [now apply (IH (w :: front))|].
  destruct X; [congruence|]. now apply (IH front).
Qed.

Lemma first_time (P : nat -> Prop) n : (forall t, P t \/ ~ P t) -> ~ P 0 -> P n -> exists t, t < n /\ ~ P t /\ P (S t).
Proof. intros D Z. induction n; [easy|]. intros H. destruct (D n) as [(t & ? & ?)%IHn|]; eauto. Qed.

(** * Any run *)

Lemma run_app c h later : run c (h ++ later) = fold_left (step c) later (run c h).
Proof. apply fold_left_app. Qed.

Lemma ended_stays c h later e : In e (ended (run c h)) -> In e (ended (run c (h ++ later))).
Proof.
  rewrite run_app. generalize (run c h). induction later as [|[id x o|id|] later IH]; intros q I; [easy| | |]; apply IH; cbn [step].
  - arrive_cases c x o; fields; auto using in_or_app.
  - unfold cancel. fields. auto using in_or_app.
  - apply (flush_keeps c (fun q => In e (ended q))); [|easy]. destruct 1; fields; auto using in_or_app.
Qed.

(** What waits in the enqueue line was offered by that very call. *)
Lemma waiting_was_offered c h q : moment c h q ->
  forall e x, In e (enqueuers q) -> In x (unsent e) -> exists batch, In (Arrive (enqueuer_id e) false (Enqueue batch)) h /\ In x batch.
Proof.
  intros M. each_case c M; fields; intros en y I U; try easy; try apply filter_In in I as [I _];
    try (apply in_app_or in I as [I|[<-|[]]]; [|easy || (eexists; split; [apply in_elt|exact U])]);
    try (destruct (IH en y) as (batch & ? & ?); solve [eauto using in_or_app, in_cons]).
  destruct I as [<-|I]; [apply (IH (Putting id (x :: rest))) | apply IH]; cbn; auto.
Qed.

(** [small] has left the buffer, or is there and [large] has not been taken. *)
Definition goes_first small large q :=
  In small (delivered q ++ in_hand q ++ handed_back q) \/ In small (buffer q) /\ ~ In large (delivered q ++ in_hand q).

Lemma move_goes_first c small large q q' : kind c = Priority -> (priority small < priority large)%Z -> heap (buffer q) ->
  move c q q' -> goes_first small large q -> goes_first small large q'.
Proof.
  intros K P H Move. assert (puts_back c = false) by (unfold puts_back, is_priority; rewrite K; now destruct (version c)).
  unfold goes_first. destruct Move; try congruence; spread; rewrite ?in_app_iff; try tauto.
  - rewrite put_perm, in_app_iff. tauto.
  - intros [G|[G N]]; [tauto|].
    assert (fst (take (kind c) t b) <> large) by (rewrite K; cbn; intros E; generalize (heap_root _ H _ G); rewrite E; lia).
    rewrite <- (take_perm (kind c) t b Has) in G. cbn [In] in *. tauto.
Qed.

Section LegalOrder.
  Variables (c : config) (calls : list call) (order : nat -> list action).
  Hypothesis distinct : simple calls.
  Hypothesis legal : legal_order c calls order.

  Notation before := (steps_before order).
  Notation queue_at t := (run c (before t)).

  Lemma before_next t : before (S t) = before t ++ order t.
  Proof. unfold steps_before. rewrite seq_S, flat_map_app. cbn. now rewrite app_nil_r. Qed.

  Lemma before_later t u : t <= u -> exists later, before u = before t ++ later.
  Proof. intros L. unfold steps_before. replace u with (t + (u - t)) by lia. rewrite seq_app, flat_map_app. eauto. Qed.

  Lemma step_before t a : In a (before t) -> a = Flush \/ exists k, In k calls /\ a = arrival k /\ called k < t.
  Proof. intros (u & U%in_seq & [|(k & ? & ? & ?)]%legal)%in_flat_map; [now left|right]. exists k. repeat split; easy || lia. Qed.

  Lemma has_ended k t : In k calls -> returned k <= t -> In (ending k) (ended (queue_at t)).
  Proof. intros K [later ->]%before_later. now apply ended_stays, legal. Qed.

  Lemma one_place_each t : NoDup (ended_calls (queue_at t) ++ enqueue_line (queue_at t) ++ dequeue_line (queue_at t)).
  Proof. rewrite <- (calls_conserved c (before t)) by apply run_moment. apply legal. Qed.

  Lemma has_arrived t e : In e (ended (queue_at t)) -> exists k, In k calls /\ fst e = called k /\ called k < t /\ In (arrival k) (before t).
  Proof.
    intros I. assert (A : In (fst e) (arrivals (before t))).
    { rewrite (calls_conserved c _ _ (run_moment _ _)). apply in_or_app. left. now apply in_map. }
    apply in_flat_map in A as (a & B & A). destruct (step_before _ _ B) as [->|(k & K & -> & T)]; [easy|]. destruct A as [A|[]]. eauto.
  Qed.

  (** A call ends once, so the history has whatever the queue does. *)
  Lemma is_recorded t e : In e (ended (queue_at t)) -> exists k, In k calls /\ e = ending k /\ called k < t.
  Proof.
    intros I. destruct (has_arrived _ _ I) as (k & K & E & T & _). exists k. repeat split; try easy.
    destruct (before_later t (t + returned k)) as [later L]; [lia|].
    apply (same_source (fun e => [fst e]) _ _ (called k) (ended (queue_at (t + returned k)))); cbn; auto.
    - rewrite <- flat_map_single. exact (proj1 (nodup_app _ _ (one_place_each _))).
    - rewrite L. now apply ended_stays.
    - apply has_ended; [easy|lia].
  Qed.

  Lemma was_delivered t x : In x (delivered (queue_at t)) -> exists d, In d calls /\ is_enqueue d = false /\ moved d = x /\ called d < t.
  Proof.
    intros (e & (d & D & -> & T)%is_recorded & X)%in_flat_map. exists d. cbn in X. destruct (is_enqueue d); [easy|]. now destruct X.
  Qed.

  Lemma is_delivered d t : In d calls -> is_enqueue d = false -> returned d <= t -> In (moved d) (delivered (queue_at t)).
  Proof. intros D E T. apply in_flat_map. exists (ending d). split; [now apply has_ended|]. cbn. rewrite E. now left. Qed.

  Lemma none_handed_back t x : ~ In x (handed_back (queue_at t)).
  Proof. intros (e & (k & _ & -> & _)%is_recorded & X)%in_flat_map. cbn in X. now destruct (is_enqueue k). Qed.

  Lemma offered_by t h x : incl h (before t) -> In x (offered h) ->
    exists e, In e calls /\ is_enqueue e = true /\ moved e = x /\ called e < t /\ In (called e) (arrivals h).
  Proof.
    intros H (a & A & X)%in_flat_map. destruct (step_before t a (H _ A)) as [->|(e & E & -> & T)]; [easy|]. exists e. cbn in X.
    destruct (is_enqueue e) eqn:Q; [|easy]. destruct X; [|easy]. repeat split; try easy. apply in_flat_map. exists (arrival e). cbn. auto.
  Qed.

  Lemma was_called t e : In e calls -> is_enqueue e = true -> In (moved e) (offered (before t)) -> called e < t.
  Proof. intros E Q (k & K & ? & ? & ? & _)%(offered_by t); [|easy]. rewrite (distinct e k); auto. Qed.

  Lemma is_offered e t : In e calls -> is_enqueue e = true -> returned e <= t -> In (moved e) (offered (before t)).
  Proof.
    intros E Q (k & K & I & _ & A)%(has_ended e t E)%has_arrived. rewrite <- (distinct e k) in A by auto.
    apply in_flat_map. exists (arrival e). split; [easy|]. cbn. rewrite Q. now left.
  Qed.

  Lemma offered_once t : NoDup (offered (before t)).
  Proof.
    generalize (proj1 (proj2 legal) t), (incl_refl (before t)). generalize (before t) at 1 2 4. intros h. induction h as [|a h IH]; [constructor|].
    intros N [A H]%incl_cons_inv. destruct (step_before _ _ A) as [->|(k & K & -> & _)]; [now apply IH|].
    apply NoDup_cons_iff in N as [New N]. cbn. destruct (is_enqueue k) eqn:Q; [|now apply IH]. constructor; [|now apply IH].
    intros (e & E & ? & ? & _ & I)%(offered_by t); [|easy]. rewrite (distinct e k) in I; auto.
  Qed.

  Lemma places t (q := queue_at t) : Permutation (offered (before t)) (delivered q ++ in_hand q ++ buffer q ++ waiting q ++ handed_back q).
  Proof. apply (elements_conserved c), run_moment. Qed.

  Lemma delivered_was_offered t x : In x (delivered (queue_at t)) -> In x (offered (before t)).
  Proof. rewrite places. auto using in_or_app. Qed.

  Lemma delivered_once d k : In d calls -> In k calls -> is_enqueue d = false -> is_enqueue k = false -> moved k = moved d -> called k = called d.
  Proof.
    intros D K Q R M. assert (N := offered_once (returned d + returned k)). rewrite places in N. apply nodup_app in N as [N _].
    change (fst (ending k) = fst (ending d)). f_equal. apply (same_source _ _ _ (moved d) _ N); try (apply has_ended; [easy|lia]); cbn; rewrite ?Q, ?R; now left.
  Qed.

  (** * Reading the patterns *)

  Lemma in_moving k x l : In k (moving x l) <-> In k l /\ moved k = x.
  Proof.
    unfold moving, same. rewrite filter_In, andb_true_iff, Nat.eqb_eq, Z.eqb_eq. destruct (moved k), x. cbn. intuition congruence.
  Qed.

  Lemma in_enqueues k : In k (enqueues calls) <-> In k calls /\ is_enqueue k = true.
  Proof. apply filter_In. Qed.

  Lemma in_dequeues k : In k (dequeues calls) <-> In k calls /\ is_enqueue k = false.
  Proof. unfold dequeues. now rewrite filter_In, negb_true_iff. Qed.

  Lemma untaken_is_undelivered x t u : untaken calls x t = true -> u <= S t -> ~ In x (delivered (queue_at u)).
  Proof.
    intros U L (d & D & Q & M & T)%was_delivered. apply (proj1 (forallb_forall _ _)) with (x := d) in U; [apply Nat.ltb_lt in U; lia|].
    now rewrite in_moving, in_dequeues.
  Qed.

  Lemma no_delivery test : (forall e d, In e calls -> In d calls -> is_enqueue e = true -> is_enqueue d = false -> moved e = moved d -> test e d <> true) ->
    some_delivery calls test = false.
  Proof.
    intros H. apply not_true_is_false. intros (d & []%in_dequeues & (e & [[]%in_enqueues ?]%in_moving & T)%existsb_exists)%existsb_exists. now apply H in T.
  Qed.

  Lemma none_from_nowhere : from_nowhere calls = false.
  Proof.
    apply not_true_is_false. intros (d & [D Q]%in_dequeues & [Late|(k & [[K R]%in_dequeues M]%in_moving & N)%existsb_exists]%orb_prop)%existsb_exists.
    - destruct (offered_by (returned d) _ (moved d) (incl_refl _)) as (e & E & ? & ? & ? & _); [now apply delivered_was_offered, is_delivered|].
      apply (proj1 (forallb_forall _ _)) with (x := e) in Late; [apply Nat.ltb_lt in Late; lia|]. now rewrite in_moving, in_enqueues.
    - now rewrite (delivered_once d k), Nat.eqb_refl in N.
  Qed.

  Lemma none_out_of_turn : kind c = Fifo -> out_of_turn calls = false.
  Proof.
    intros Kind. apply no_delivery. intros e d E D Qe Qd M (older & [O Qo]%in_enqueues & [T%Nat.ltb_lt U]%andb_prop)%existsb_exists.
    assert (Out := is_delivered d _ D Qd (le_n _)). rewrite <- M in Out. assert (C := was_called _ _ E Qe (delivered_was_offered _ _ Out)).
    assert (F := fifo_order c _ _ Kind (run_moment c (before (returned d)))). assert (N := offered_once (returned d)).
    assert (Somewhere := is_offered older (returned d) O Qo ltac:(lia)). rewrite places in Somewhere.
    destruct (before_later (returned older) (returned d)) as [later L]; [lia|].
    replace (offered (before (returned d))) with (offered (before (returned older)) ++ offered later) in F, N by (rewrite L; symmetry; apply flat_map_app).
    apply (proj2 (proj2 (nodup_app _ _ N)) (moved older)); [now apply is_offered|]. apply (sub_later _ _ _ _ _ _ F Out).
    - intros I%was_called; easy || lia.
    - generalize (untaken_is_undelivered _ _ (returned d) U ltac:(lia)) (none_handed_back (returned d) (moved older)). rewrite !in_app_iff in *. tauto.
  Qed.

  Lemma is_not_waiting e t : In e calls -> is_enqueue e = true -> returned e <= t -> ~ In (moved e) (waiting (queue_at t)).
  Proof.
    intros E Q T (w & W & X)%in_flat_map. destruct (waiting_was_offered c _ _ (run_moment _ _) _ _ W X) as (batch & [|(k & K & A & _)]%step_before & B); [easy|].
    injection A as Id A. destruct (is_enqueue k) eqn:R; [|easy]. injection A as ->. destruct B; [|easy]. rewrite (distinct k e) in Id by auto.
    apply (proj2 (proj2 (nodup_app _ _ (one_place_each t))) (called e)); [exact (in_map fst _ _ (has_ended e t E T))|].
    apply in_or_app. left. rewrite <- Id. now apply in_map.
  Qed.

  Lemma none_in_hand h x : kind c = Priority -> ~ In x (in_hand (run c h)).
  Proof. intros Kind (d & D & X)%in_flat_map. now rewrite (proj1 (Forall_forall _ _) (priority_parks_empty c h Kind) d D) in X. Qed.

  Lemma moment_goes_first small large t : kind c = Priority -> (priority small < priority large)%Z ->
    goes_first small large (queue_at t) -> goes_first small large (queue_at (S t)).
  Proof.
    intros Kind P. rewrite before_next. generalize (proj1 legal t), (before t). induction (order t) as [|a l IH] using rev_ind; intros Steps h G; [now rewrite app_nil_r|].
    rewrite app_assoc, run_last. assert (G' := IH (fun a I => Steps a (in_or_app _ _ _ (or_introl I))) h G).
    destruct (Steps a (in_elt _ _ _)) as [->|(k & _ & -> & _)]; cbn [step arrival].
    - apply (flush_keeps c (fun q => moment c (h ++ l) q /\ goes_first small large q)); [|auto using run_moment].
      intros q q' Move [M Gq]. eauto using at_move, move_goes_first, priority_heap.
    - unfold goes_first, arrive in *. destruct (is_enqueue k); [exact G'|]. now spread.
  Qed.

  Lemma none_not_smallest : kind c = Priority -> not_smallest calls = false.
  Proof.
    intros Kind. apply no_delivery. intros e d E D Qe Qd M Covered.
    destruct (first_time (fun t => In (moved d) (delivered (queue_at t))) (returned d)) as (t & T & Before & After); [|easy|now apply is_delivered|].
    { intros t. destruct (in_dec elem_eq_dec (moved d) (delivered (queue_at t))); auto. }
    assert (called d <= t) by (destruct (was_delivered _ _ After) as (k & K & Qk & Mk & Tk); rewrite <- (delivered_once d k); easy || lia).
    assert (called e < S t) by (apply was_called, delivered_was_offered; now rewrite ?M).
    apply (proj1 (forallb_forall _ _)) with (x := t) in Covered; [|apply in_seq; lia].
    apply existsb_exists in Covered as (small & [S Qs]%in_enqueues & [[P%Z.ltb_lt R%Nat.leb_le]%andb_prop U]%andb_prop). rewrite M in P.
    assert (Somewhere := is_offered small t S Qs R). rewrite places in Somewhere.
    generalize (moment_goes_first _ _ t Kind P) (is_not_waiting small t S Qs R) (none_in_hand (before t) (moved d) Kind)
      (none_in_hand (before (1 + t)) (moved small) Kind) (none_handed_back (1 + t) (moved small)) (untaken_is_undelivered _ _ (1 + t) U (le_n _)).
    unfold goes_first. cbn [Nat.add]. rewrite !in_app_iff in *. clear - Somewhere Before After. tauto.
  Qed.

  Lemma no_pattern : monitor (kind c) calls = None.
  Proof. unfold monitor. rewrite none_from_nowhere. destruct (kind c) eqn:Kind; now rewrite ?none_out_of_turn, ?none_not_smallest. Qed.
End LegalOrder.
