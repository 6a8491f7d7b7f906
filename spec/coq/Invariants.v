(** The invariants behind Theorems.v. Each is proved by induction on [moment]. *)

From Coq Require Import Arith Bool Lia List Permutation.
From Sluice Require Import Buffer BufferFacts Lists Moves Queue Terms.
Import ListNotations.

(** Induction on a [moment], with a case for each rule of arrive and each move. *)
Ltac arrive_cases c x o :=
  unfold arrive; destruct x; [|destruct o as [[|? ?]|[] [|?]|[]| |], (version c) eqn:Version].

Ltac each_case c M :=
  induction M as [|h q id x o M IH|h q id M IH|h q M IH|h q q' M IH Move];
  [unfold empty | arrive_cases c x o | unfold cancel | | destruct Move].

(** Pushes every projection of a list through its concatenations. *)
Ltac spread :=
  unfold offered, delivered, handed_back, in_hand, waiting, arrivals, ended_calls,
    enqueue_line, dequeue_line, served_enqueuers, served_dequeuers in *; fields;
  rewrite ?(flat_map_single fst), ?(flat_map_single enqueuer_id), ?(flat_map_single dequeuer_id) in *;
  rewrite ?flat_map_app, ?flat_map_map;
  cbn [flat_map fst snd back_of batch_of unsent held enqueuer_id dequeuer_id] in *;
  rewrite ?flat_map_none, ?app_nil_r in *.

(** * Nothing is lost or doubled *)

Lemma elements_conserved c h q : moment c h q ->
  Permutation (offered h) (delivered q ++ in_hand q ++ buffer q ++ waiting q ++ handed_back q).
Proof.
  intros M. each_case c M; spread;
    try pose proof (filter_perm unsent (cancels_enqueuer id) (enqueuers q));
    try pose proof (filter_perm held (cancels_dequeuer id) (dequeuers q));
    try pose proof (put_perm (kind c) x b);
    try pose proof (put_back_perm (kind c) hs b);
    try pose proof (take_perm (kind c) t b Has);
    change (fun e => unsent e) with unsent; change (fun d => held d) with held;
    by_counting elem_eq_dec.
Qed.

Lemma calls_conserved c h q : moment c h q ->
  Permutation (arrivals h) (ended_calls q ++ enqueue_line q ++ dequeue_line q).
Proof.
  intros M. each_case c M; spread;
    try pose proof (filter_perm (fun e => [enqueuer_id e]) (cancels_enqueuer id) (enqueuers q));
    try pose proof (filter_perm (fun d => [dequeuer_id d]) (cancels_dequeuer id) (dequeuers q));
    by_counting Nat.eq_dec.
Qed.

(** * Order *)

Lemma sub_end {A} (a b c : list A) : subsequence a b -> subsequence a (b ++ c).
Proof. intros H. rewrite <- (app_nil_r a). apply sub_app, sub_none. easy. Qed.

(** Proves that the goal's left side is the hypothesis's with something left out or appended. *)
Ltac in_order IH :=
  first
    [ rewrite ?app_assoc in *; apply sub_app; [exact IH | apply sub_refl]
    | first [apply (sub_trans _ _ _ IH) | apply sub_end, (sub_trans _ _ _ IH)];
      rewrite <- ?app_assoc; cbn [app];
      auto 8 using sub_refl, sub_filter, sub_app, sub_drop, sub_end, sub_none, @sub_skip ].

Lemma enqueuers_in_order c h q : moment c h q ->
  subsequence (served_enqueuers q ++ enqueue_line q) (arrivals h).
Proof. intros M. each_case c M; spread; try constructor; in_order IH. Qed.

Lemma dequeuers_in_order c h q : moment c h q ->
  subsequence (served_dequeuers q ++ dequeue_line q) (arrivals h).
Proof. intros M. each_case c M; spread; try constructor; in_order IH. Qed.

Lemma only_head_holds c h q : moment c h q -> Forall (fun d => held d = []) (tl (dequeuers q)).
Proof.
  intros M. each_case c M; fields; cbn [tl] in *; auto using Forall_tl;
    destruct (dequeuers q); cbn in *; auto; try (apply Forall_app; auto).
  destruct (negb _); cbn; auto using Forall_tl, Forall_filter.
Qed.

Lemma fifo_order c h q : kind c = Fifo -> moment c h q ->
  subsequence (delivered q ++ in_hand q ++ buffer q ++ waiting q) (offered h).
Proof.
  intros K M.
  assert (Behind : forall ds, Forall (fun d => held d = []) ds -> flat_map held ds = []).
  { induction 1 as [|d ds E]; cbn; now rewrite ?E. }
  each_case c M; try apply only_head_holds, Behind in M; spread; try constructor;
    rewrite ?K; cbn [put take put_back fst snd tl] in *; try rewrite M in *;
    try (destruct b; [cbn in Has; lia | cbn [get nth tl]]); in_order IH.
Qed.

Lemma priority_heap c h q : kind c = Priority -> moment c h q -> heap (buffer q).
Proof.
  intros K M.
  assert (puts_back c = false) by (unfold puts_back, is_priority; rewrite K; now destruct (version c)).
  each_case c M; fields; rewrite ?K; auto using put_heap, take_heap; try congruence.
  intros p j _ J. inversion J.
Qed.

(** * Size *)

(** A parked dequeue needs and holds no more than its call asked for. *)
Definition asked h d :=
  exists n, In (Arrive (dequeuer_id d) false (Dequeue (up_to d) n)) h /\ need d + length (held d) <= n.

Lemma dequeuers_asked c h q : moment c h q -> Forall (asked h) (dequeuers q).
Proof.
  assert (Later : forall h a l, Forall (asked h) l -> Forall (asked (h ++ [a])) l).
  { intros ? ? ?. apply Forall_impl. intros d (n & ? & ?). exists n. auto using in_or_app. }
  intros M. each_case c M; fields; auto using Forall_filter;
    try (apply Forall_app; split; [auto|]; constructor; [|easy]; eexists; split; [apply in_elt | cbn; lia]);
    apply Forall_cons_iff in IH as [(n & I & N) IH]; auto; constructor; auto;
    exists n; fields; rewrite ?put_back_length, ?app_length; cbn [length]; split; auto; lia.
Qed.

Lemma size_bounded c h q : moment c h q ->
  size q <= capacity c \/
  closed q = true /\ puts_back c = true /\ exists id u n, In (Arrive id false (Dequeue u n)) h /\ size q < n.
Proof.
  intros M. each_case c M; fields; rewrite ?put_length, ?take_length, ?put_back_length by easy;
    try (left; cbn; lia);
    try (apply dequeuers_asked, Forall_inv in M as (n & I & N); fields;
         right; repeat split; [assumption|]; do 3 eexists; split; [exact I | lia]);
    (destruct IH as [IH | (? & ? & i & v & m & I & N)]; [left; lia | right]);
    repeat split; auto; exists i, v, m; (split; [auto using in_or_app | lia]).
Qed.

Lemma floor_kept c h q : moment c h q -> closed q = false -> 0 < takes q -> floor c <= size q.
Proof.
  intros M. each_case c M; fields; rewrite ?put_length, ?take_length by easy; try easy; try lia.
  intros -> _. unfold threshold, floor in *. destruct (kind c), May as [|[]]; easy || lia.
Qed.

(** * Handing back *)

(** A priority dequeue holds elements only if it can finish in this flush. *)
Lemma priority_holds c h q : kind c = Priority -> moment c h q ->
  forall d, In d (dequeuers q) -> held d <> [] -> need d <= size q \/ closed q = true /\ up_to d = true.
Proof.
  intros K M.
  assert (puts_back c = false) by (unfold puts_back, is_priority; rewrite K; now destruct (version c)).
  each_case c M; fields; try congruence; intros d I Held; rewrite ?put_length, ?take_length by easy;
    try apply filter_In in I as [I _]; try (apply in_app_or in I as [I | [<- | []]]; [|easy]);
    try (destruct (IH d) as [|[]]; auto using in_cons; lia); try easy.
  destruct I as [<- | I].
  - unfold threshold in May. rewrite K in May. fields. destruct May; auto; lia.
  - apply only_head_holds in M. rewrite Forall_forall in M. now apply M in I.
Qed.

Lemma flush_heads_wait c q (q' := flush c q) :
  (forall e l, enqueuers q' = e :: l -> enqueuer_must_wait c q' e) /\
  (forall d l, dequeuers q' = d :: l -> dequeuer_must_wait c q' d).
Proof.
  destruct (flush_stuck c q) as [E D]. fold q' in E, D. clearbody q'. split; intros x l L.
  - unfold serve_enqueuer, enqueuer_must_wait in *. rewrite L in E.
    destruct (closed q'), x as [? []|]; try easy. now destruct (Nat.ltb_spec (size q') (capacity c)).
  - unfold serve_dequeuer, dequeuer_must_wait in *. rewrite L in D. destruct x as [id u k hs]. cbn [need].
    destruct (Nat.eqb_spec k 0); [easy|].
    destruct (closed q' && _) eqn:S; [now destruct (puts_back c), (u && _)|].
    destruct (Nat.leb_spec (threshold c (closed q') k) (size q')) as [|T]; [easy|].
    unfold threshold, floor in *.
    destruct (closed q'); [apply Nat.ltb_ge in S|]; destruct (kind c); repeat split; auto; lia.
Qed.

Lemma priority_parks_empty c h : kind c = Priority -> Forall (fun d => held d = []) (dequeuers (run c h)).
Proof.
  intros K. induction h as [|a h IH] using rev_ind; [constructor|].
  pose proof (run_moment c (h ++ [a])) as M. rewrite run_last in *. destruct a as [id x o|id|]; cbn [step] in *.
  - clear M. arrive_cases c x o; fields; auto; apply Forall_app; auto.
  - now apply Forall_filter.
  - pose proof (only_head_holds _ _ _ M) as T. pose proof (priority_holds _ _ _ K M) as P.
    destruct (flush_heads_wait c (run c h)) as [_ W].
    destruct (dequeuers (flush c (run c h))) as [|d l]; constructor; [|exact T].
    destruct (W d l eq_refl) as (Open & Needs & Waits). unfold floor in Waits. rewrite K in Waits.
    specialize (P d (in_eq _ _)). destruct (held d); [easy|]. destruct P as [|[]]; [easy | lia | congruence].
Qed.

Definition excused c h q :=
  Forall (fun e => back_of (snd e) <> [] -> may_hand_back c h (closed q) (fst e) (snd e)) (ended q).

Lemma may_hand_back_later c h h' cl cl' log : incl h h' -> (cl = true -> cl' = true) ->
  Forall (fun e => back_of (snd e) <> [] -> may_hand_back c h cl (fst e) (snd e)) log ->
  Forall (fun e => back_of (snd e) <> [] -> may_hand_back c h' cl' (fst e) (snd e)) log.
Proof. intros I C. apply Forall_impl. intros [id []]; cbn; firstorder. Qed.

Lemma move_excused c h q q' : moment c h q -> move c q q' -> excused c h q -> excused c h q'.
Proof.
  unfold excused. intros M Move E.
  destruct Move; fields; auto; apply Forall_app; split;
    try (eapply may_hand_back_later; [apply incl_refl | | exact E]; easy);
    constructor; auto; cbn; try easy.
  intros Held. split; [easy|]. unfold puts_back, is_priority in Back.
  destruct (version c); [right | now left]. destruct (kind c) eqn:K; try easy. split; [easy|].
  destruct (priority_holds _ _ _ K M _ (in_eq _ _) Held) as [|[_ U]]; fields; [lia|subst u].
  apply dequeuers_asked, Forall_inv in M as (n & I & _). now exists n.
Qed.

Lemma run_excused c h : excused c h (run c h).
Proof.
  induction h as [|a h IH] using rev_ind; [constructor|]. rewrite run_last.
  assert (Old : forall cl, (closed (run c h) = true -> cl = true) ->
    Forall (fun e => back_of (snd e) <> [] -> may_hand_back c (h ++ [a]) cl (fst e) (snd e)) (ended (run c h))).
  { intros cl C. eapply may_hand_back_later; [apply incl_appl, incl_refl | exact C | exact IH]. }
  destruct a as [id x o|id|]; cbn [step].
  - unfold excused. arrive_cases c x o; fields; rewrite ?Forall_app, ?Forall_map; repeat split; auto;
      try (apply Forall_forall; intros e _ _; exists id; apply in_elt);
      constructor; auto; cbn; try easy.
    destruct o; try easy. intros _. apply in_elt.
  - unfold excused, cancel. fields. rewrite !Forall_app, !Forall_map. repeat split; auto;
      apply Forall_forall; intros e [I C]%filter_In Back; cbn in *.
    + destruct e; [|easy]. apply Nat.eqb_eq in C as ->. apply in_elt.
    + apply Nat.eqb_eq in C as ->. split; [apply in_elt|]. intros K.
      apply (priority_parks_empty c h) in K. rewrite Forall_forall in K. auto.
  - apply (flush_keeps c (fun q => moment c (h ++ [Flush]) q /\ excused c (h ++ [Flush]) q)).
    + intros q q' Move [M E]. split; [eapply at_move | eapply move_excused]; eauto.
    + split; [apply at_flush, run_moment | now apply Old].
Qed.
