(** Lemmas for [shuffle_permutes_any_input] and [shuffle_window]. *)

From Coq Require Import Arith Bool Lia List NArith Permutation.
From Sluice Require Import Element Pipeline Dataset DataTerms Reading.
Import ListNotations.

Lemma take_item_takes j l : j < length l -> exists e rest, take_item j l = (Gave e, rest) /\ Permutation l (e :: rest).
Proof.
  destruct l as [|first l], j as [|j]; cbn [length take_item]; try lia; intros H; do 2 eexists; split; try reflexivity.
  destruct (nth_split l first (n := j)) as (a & b & E & <-); [lia|]. set (x := nth _ _ _) in *. rewrite E.
  rewrite firstn_app, firstn_all, Nat.sub_diag, skipn_app, skipn_all2 by lia. replace (S (length a) - length a) with 1 by lia.
  cbn. rewrite app_nil_r, <- !Permutation_middle. apply perm_swap.
Qed.

Lemma append_to_snoc e l : forall before, append_to_last e (before ++ [l]) = before ++ [l ++ [e]].
Proof. induction before as [|a [] IH]; cbn in *; now rewrite ?IH. Qed.

Lemma concat_append e l : concat (append_to_last e l) = concat l ++ [e].
Proof. destruct l using rev_ind; [easy|]. rewrite append_to_snoc, !concat_app. cbn. now rewrite !app_nil_r, app_assoc. Qed.

Lemma in_firstn {A} (e : A) n : forall m l, n <= m -> In e (firstn n l) -> In e (firstn m l).
Proof. induction n; intros [|m] [|x l]; cbn; try easy. intros L [|]; auto. right. apply IHn; auto with arith. Qed.

Lemma concat_empties {A} j : concat (repeat (@nil A) j) = [].
Proof. now induction j. Qed.

Lemma nth_changed {A} (x y d : A) b a : forall i, nth i (a ++ x :: b) d = if i =? length a then x else nth i (a ++ y :: b) d.
Proof. induction a; intros []; cbn; auto. Qed.

Lemma nth_of_empties {A} (l : list (list A)) : concat l = [] -> forall i, nth i l [] = [].
Proof. induction l as [|[] l IH]; intros C []; cbn; auto; easy. Qed.

Section AnyInput.
  Variables (env : setting) (q : pipeline) (size : nat) (count : option nat) (sd : seeds).
  Variables (epoch : nat -> list element) (before : nat -> state).
  Hypothesis valid : can_shuffle env size count epoch.
  Hypothesis passes : forall i, below i count = true -> yields env q (open env q (before i)) (epoch i) (before (S i)).

  Let p := Pipeline (Shuffle size count sd) [q].
  Let finite_count := match count with Some k => k | None => 0 end.

  (** * Filling *)

  (** The input [s] has [unread] left of the epoch that the shuffle last opened. *)
  Definition input_at c s unread :=
    length (lists c) <= position c /\
    if is_open s then yields env q s unread (before (position c)) /\ lists c <> [] /\ (count = None -> flag c = false -> unread <> [])
    else unread = [] /\ open env q s = open env q (before (position c)).

  Definition starting c := advance (with_lists (lists c ++ [[]]) c).
  Definition taking e c := with_flag true (with_lists (append_to_last e (lists c)) c).

  Lemma held_starting c : held (starting c) = held c.
  Proof. unfold held. cbn. now rewrite concat_app, !app_nil_r. Qed.

  Lemma held_taking e c : held (taking e c) = held c ++ [e].
  Proof. apply concat_append. Qed.

  Definition turns_left c s := 2 * (size - length (held c)) + (finite_count - position c) + if is_open s then 1 else 0.

  (** [fill] ends within its limit, and keeps whatever starting an epoch and taking an element keep. *)
  Lemma fill_keeps (P : cursor -> list element -> Prop) :
    (forall c, length (lists c) <= position c -> below (position c) count = true -> P c [] -> P (starting c) (epoch (position c))) ->
    (forall c e unread, length (lists c) <= position c -> lists c <> [] -> length (held c) < size -> P c (e :: unread) -> P (taking e c) unread) ->
    forall turns c s unread, turns_left c s <= turns -> input_at c s unread -> P c unread -> exists c' s' unread',
      fill (open env q) (read env q) turns size count c s = (false, c', s') /\ input_at c' s' unread' /\ P c' unread' /\ wants_more size count c' s' = false.
  Proof.
    intros Start Take. induction turns as [|turns IH]; intros c s unread T I H; cbn [fill]; destruct (wants_more _ _ _ _) eqn:W; eauto 8;
      apply andb_prop in W as [[W _]%andb_prop Room%Nat.ltb_lt]; [unfold turns_left in T; lia|].
    assert (exists u, input_at (start_epoch c s) (ensure_open (open env q) s) u /\ is_open (ensure_open (open env q) s) = true /\ P (start_epoch c s) u /\
      held (start_epoch c s) = held c /\ turns_left (start_epoch c s) (ensure_open (open env q) s) <= S turns + if u then 0 else 1) as (u & I1 & O & H1 & E & T1).
    { unfold start_epoch, ensure_open. destruct (is_open s) eqn:O; [exists unread; repeat (split; [easy|]); lia|].
      unfold input_at, turns_left in *. rewrite O in *. destruct I as (L & -> & ->). cbn [orb] in W. fold (starting c).
      exists (epoch (position c)). rewrite open_is_open, held_starting. repeat split; auto; cbn [starting advance with_position with_lists position lists].
      - rewrite app_length. cbn. lia.
      - now apply passes.
      - now destruct (lists c).
      - intros N _. now apply valid.
      - subst finite_count. destruct count; [apply Nat.ltb_lt in W; lia|]. destruct (epoch (position c)) eqn:N; [now apply valid in N|lia]. }
    clear T I H W. rewrite <- E in Room. clear E. set (d := start_epoch c s) in *. set (t := ensure_open _ s) in *. clearbody d t.
    unfold input_at, turns_left in I1, T1. rewrite O in I1, T1. destruct I1 as (L & Y & N & F), u as [|e u].
    - destruct (input_ends _ _ _ _ Y) as (-> & _ & C).
      destruct (IH d (before (position d)) []) as (c' & s' & u' & R); [unfold turns_left; rewrite C; lia | unfold input_at; now rewrite C | easy|].
      exists c', s', u'. destruct (flag d); [easy|]. revert F R. case count; [easy|]. now intros [].
    - destruct (input_gives _ _ _ _ _ _ Y) as (t' & -> & Y' & _ & O'). fold (taking e d). apply (IH _ _ u); auto.
      + unfold turns_left. rewrite O', held_taking, app_length. cbn [length taking with_flag with_lists position]. lia.
      + unfold input_at. rewrite O'. cbn. destruct (exists_last N) as (a & l & E). rewrite E, append_to_snoc, app_length in *. repeat split; try easy. now destruct a.
  Qed.

  Lemma limit_is_enough c s : turns_left c s <= limit env.
  Proof. destruct valid as (_ & L & _). unfold turns_left, finite_count. destruct (is_open s); lia. Qed.

  (** * Drawing *)

  Lemma draw_from_spec : forall epochs c sh, concat epochs <> [] -> exists j l e rest later c' sh',
    epochs = repeat [] j ++ l :: later /\ Permutation l (e :: rest) /\ draw_from env sd epochs c sh = (Gave e, c', sh') /\
    lists c' = rest :: later /\ position c' = position c /\ flag c' = flag c.
  Proof.
    induction epochs as [|[|x l] later IH]; intros c sh H; [easy| |]; cbn [draw_from].
    - destruct (draw_seeds _ _ _) as [st h]. destruct (IH (with_stream st c) h H) as (j & l & e & rest & la & c' & g' & -> & R).
      now exists (S j), l, e, rest, la, c', g'.
    - set (j := N.to_nat _). destruct (take_item_takes j (x :: l)) as (e & rest & -> & R).
      + assert (M := N.mod_lt (sample env (stream c) (drawn c)) (N.of_nat (length (x :: l)))). cbn [length] in *. lia.
      + exists 0, (x :: l), e, rest, later. now do 2 eexists.
  Qed.

  (** What a read does after its [fill]. *)
  Lemma read_filled c sh s d t unread : fill (open env q) (read env q) (limit env) size count c s = (false, d, t) -> input_at d t unread ->
    held d = [] /\ read env p (State sh (Some c) [s]) = (Ended, State sh (Some d) [t]) \/
    exists j l e rest later d' sh', read env p (State sh (Some c) [s]) = (Gave e, State sh' (Some d') [t]) /\ input_at d' t unread /\
      lists d = repeat [] j ++ l :: later /\ Permutation l (e :: rest) /\ lists d' = rest :: later /\ position d' = position d.
  Proof.
    intros F [L I]. unfold p. rewrite read_one by easy. cbn [step_one]. unfold shuffle. rewrite F. destruct (held d) eqn:H; [now left|right].
    destruct (draw_from_spec (lists d) d sh) as (j & l' & x & rest & later & d' & sh' & E & P & -> & E' & Q & G); [unfold held in H; now rewrite H|].
    exists j, l', x, rest, later, d', sh'. split; [easy|]. split; [|easy]. unfold input_at. rewrite E', Q, G. rewrite E, app_length in L.
    split; [cbn in *; lia|]. now destruct (is_open t).
  Qed.

  Lemma open_shuffle sh s : before 0 = drop s -> exists c sh', open env p (over sh [s]) = State sh' (Some c) [drop s] /\
    lists c = [] /\ position c = 0 /\ input_at c (drop s) [].
  Proof. intros B. do 2 eexists. split; [reflexivity|]. unfold input_at. rewrite drop_not_open. cbn. now rewrite B. Qed.

  (** * The window *)

  Definition early n e := exists k, below k count = true /\ In e (firstn n (epoch k)).

  Lemma early_later n m e : early n e -> n <= m -> early m e.
  Proof. intros (k & B & I) L. exists k. eauto using in_firstn. Qed.

  (** After [reads] reads. *)
  Definition within reads c (unread : list element) :=
    length (held c) <= size /\ (forall e, In e (held c) -> early (reads + length (held c)) e) /\
    (unread <> [] -> exists k taken, below k count = true /\ epoch k = taken ++ unread /\ length taken <= reads + length (held c)).

  Lemma read_within reads c sh s unread : input_at c s unread -> within reads c unread -> exists r c' sh' s' unread',
    read env p (State sh (Some c) [s]) = (r, State sh' (Some c') [s']) /\ input_at c' s' unread' /\ within (S reads) c' unread' /\
    forall e, r = Gave e -> early (reads + size) e.
  Proof.
    intros I W. destruct (fill_keeps (within reads)) with (3 := limit_is_enough c s) (4 := I) as (d & t & u & F & I1 & (L & H & U) & _); [| |easy|].
    { intros d _ B (L & H & _). unfold within. rewrite held_starting. repeat split; auto. exists (position d), []. cbn. auto with arith. }
    { intros d e u _ _ R (L & H & (k & taken & B & E & T)); [easy|]. unfold within. rewrite held_taking, app_length. cbn [length]. split; [lia|]. split.
      - intros x [X%H|[<-|[]]]%in_app_or; [apply (early_later _ _ _ X); lia|]. exists k. split; [easy|].
        apply (in_firstn _ (length taken + 1)); [lia|]. rewrite E, firstn_app_2. apply in_elt.
      - exists k, (taken ++ [e]). rewrite <- app_assoc, app_length. cbn. repeat split; easy || lia. }
    destruct (read_filled c sh s d t u F I1) as [[E ->]|(j & l & e & rest & later & d' & sh' & -> & I' & E & P & E' & _)].
    - exists Ended, d, sh, t, u. do 2 (split; [easy|]). split; [|easy]. split; [easy|]. split; [now rewrite E|].
      intros (k & taken & ? & ? & ?)%U. exists k, taken. repeat split; easy || lia.
    - assert (Q : Permutation (held d) (e :: held d')) by (unfold held; rewrite E, E', concat_app, concat_empties; cbn; now rewrite P).
      rewrite (Permutation_length Q) in *. cbn [length] in *. rewrite <- Nat.add_succ_comm in *.
      exists (Gave e), d', sh', t, u. do 2 (split; [easy|]). split; [split; [lia|split; [|easy]]|].
      + intros x X. apply H. rewrite Q. now right.
      + intros x [= <-]. eapply early_later; [apply H; rewrite Q; now left|lia].
  Qed.

  Lemma results_within n : forall reads c sh s unread i e, input_at c s unread -> within reads c unread ->
    nth_error (results env p n (State sh (Some c) [s])) i = Some (Gave e) -> early (reads + i + size) e.
  Proof.
    induction n; intros reads c sh s unread i e I W; [now destruct i|]. cbn [results].
    destruct (read_within reads c sh s unread I W) as (r & c' & sh' & s' & u' & -> & I' & W' & E). destruct i; cbn [nth_error fst snd].
    - rewrite Nat.add_0_r. intros [= ->]. auto.
    - rewrite <- Nat.add_succ_comm. eauto.
  Qed.

  Lemma window sh s n i e : before 0 = drop s -> nth_error (results env p n (open env p (over sh [s]))) i = Some (Gave e) -> early (i + size) e.
  Proof.
    intros (c & sh' & -> & L & _ & I)%(open_shuffle sh). apply (results_within n 0 _ _ _ _ _ _ I). unfold within, held. rewrite L. cbn. repeat split; easy || lia.
  Qed.

  (** * Epochs *)

  (** A list for each epoch so far, with empty ones for those that the shuffle has passed. *)
  Definition all_lists c := repeat [] (position c - length (lists c)) ++ lists c.

  Definition to_come opened unread i := if S i =? opened then unread else if (opened <=? i) && below i count then epoch i else [].

  (** What the shuffle has yet to give of epoch [i]. *)
  Definition owed c unread i := nth i (all_lists c) [] ++ to_come (position c) unread i.

  Lemma owed_starting c i : below (position c) count = true -> owed (starting c) (epoch (position c)) i = owed c [] i.
  Proof.
    intros B. unfold owed, all_lists, to_come. cbn [starting advance with_position with_lists position lists]. f_equal.
    - rewrite app_length, Nat.add_1_r, app_assoc. cbn [Nat.sub]. generalize (repeat [] (position c - length (lists c)) ++ lists c). clear.
      intros l. revert i. induction l; intros [|i]; cbn; auto. now destruct i.
    - destruct (Nat.eqb_spec (S i) (S (position c))) as [[= ->]|].
      + now rewrite B, Nat.leb_refl, (proj2 (Nat.eqb_neq _ _)) by lia.
      + destruct (Nat.eqb_spec (S i) (position c)), (Nat.leb_spec (S (position c)) i), (Nat.leb_spec (position c) i); easy || lia.
  Qed.

  Lemma owed_taking c e unread i : length (lists c) <= position c -> lists c <> [] -> owed (taking e c) unread i = owed c (e :: unread) i.
  Proof.
    intros L (a & l & E)%exists_last. unfold owed, all_lists, to_come. cbn [taking with_flag with_lists position lists].
    rewrite E, append_to_snoc, !app_length, !app_assoc in *. cbn [length] in *. set (b := _ ++ a).
    replace (position c) with (S (length b)) by (subst b; rewrite app_length, repeat_length; lia). cbn [Nat.eqb].
    rewrite (nth_changed _ l). destruct (Nat.eqb_spec i (length b)) as [->|]; [|easy]. now rewrite nth_middle, <- app_assoc.
  Qed.

  Definition owes whole (debt : nat -> list element) :=
    exists c sh s unread, whole = State sh (Some c) [s] /\ input_at c s unread /\ forall i, owed c unread i = debt i.

  Lemma owes_same whole debt debt' : owes whole debt -> (forall i, debt i = debt' i) -> owes whole debt'.
  Proof. intros (c & sh & s & u & ? & ? & O) E. exists c, sh, s, u. do 2 (split; [easy|]). intros i. now rewrite O. Qed.

  (** A read gives an element of the first epoch that is owed anything. *)
  Lemma read_owes whole debt : owes whole debt ->
    fst (read env p whole) = Ended /\ (forall i, debt i = []) \/
    exists e j rest after, read env p whole = (Gave e, after) /\ (forall i, i < j -> debt i = []) /\ Permutation (debt j) (e :: rest) /\
      owes after (fun i => if i =? j then rest else debt i).
  Proof.
    intros (c & sh & s & unread & -> & I & O).
    destruct (fill_keeps (fun c u => forall i, owed c u i = debt i)) with (3 := limit_is_enough c s) (4 := I) as (d & t & u & F & I1 & O1 & W);
      [intros; now rewrite owed_starting | intros; now rewrite owed_taking | easy|].
    destruct (read_filled c sh s d t u F I1) as [[E ->]|(j & l & e & rest & later & d' & sh' & -> & I' & E & P & E' & Q)]; [left|right].
    - split; [easy|]. intros i. unfold wants_more in W. rewrite E, (proj2 (Nat.ltb_lt (length []) size)), orb_true_r, !andb_true_r in W by apply valid.
      apply orb_false_elim in W as [C B]. unfold input_at in I1. rewrite C in I1. destruct I1 as (_ & -> & _). rewrite <- O1. unfold owed, to_come.
      rewrite nth_of_empties by (unfold all_lists; now rewrite concat_app, concat_empties). destruct (_ =? _), (Nat.leb_spec (position d) i); try easy.
      destruct count; [|easy]. apply Nat.ltb_ge in B. cbn [below]. now rewrite (proj2 (Nat.ltb_ge _ _)) by lia.
    - assert (L := proj1 I1). rewrite E, app_length, repeat_length in L. cbn [length] in L. set (k := position d - S (length later)).
      assert (A : all_lists d = repeat [] k ++ l :: later).
      { unfold all_lists. rewrite E, app_assoc, <- repeat_app, app_length, repeat_length. do 2 f_equal. cbn [length]. lia. }
      assert (A' : all_lists d' = repeat [] k ++ rest :: later) by (unfold all_lists; now rewrite E', Q).
      exists e, k, (rest ++ to_come (position d) u k). eexists. split; [reflexivity|]. split; [|split].
      + intros i K. rewrite <- O1. unfold owed, to_come. rewrite A, app_nth1, nth_repeat by now rewrite repeat_length.
        now rewrite (proj2 (Nat.eqb_neq _ _)), (proj2 (Nat.leb_gt _ _)) by lia.
      + rewrite <- O1. unfold owed. now rewrite A, (nth_changed _ l), repeat_length, Nat.eqb_refl, P.
      + exists d', sh', t, u. do 2 (split; [easy|]). intros i. rewrite <- O1. unfold owed. rewrite A, A', Q, (nth_changed _ l), repeat_length.
        now destruct (Nat.eqb_spec i k) as [->|].
  Qed.

  (** The first epoch that is owed anything comes out whole, and the others stay as they are. *)
  Lemma drain k n : forall whole debt, owes whole debt -> (forall i, i < k -> debt i = []) -> length (debt k) = n -> exists order,
    Permutation (debt k) order /\ results env p n whole = map Gave order /\ owes (after_reads env p n whole) (fun i => if i =? k then [] else debt i).
  Proof.
    induction n; intros whole debt O B L.
    - apply length_zero_iff_nil in L. exists []. rewrite L. repeat split; [easy|]. apply (owes_same _ _ _ O). intros i. now destruct (Nat.eqb_spec i k) as [->|].
    - destruct (read_owes _ _ O) as [[_ N]|(e & j & rest & after & R & J & P & O')]; [now rewrite N in L|]. assert (j = k) as ->.
      { destruct (Nat.lt_total j k) as [H|[|H]]; [rewrite B in P by easy; now apply Permutation_nil_cons in P|easy|now rewrite J in L]. }
      destruct (IHn _ _ O') as (order & P' & R' & O''); rewrite ?Nat.eqb_refl in *.
      + intros i I. rewrite (proj2 (Nat.eqb_neq _ _)); auto. lia.
      + rewrite (Permutation_length P) in L. now injection L.
      + exists (e :: order). cbn [results after_reads]. rewrite R. cbn [fst snd]. rewrite R', P, P'. repeat split; [easy|].
        apply (owes_same _ _ _ O''). intros i. now destruct (i =? k).
  Qed.

  Lemma drain_epochs sh s (whole := open env p (over sh [s])) : before 0 = drop s -> forall k, (forall i, i < k -> below i count = true) -> exists orders,
    Forall2 (@Permutation _) (map epoch (seq 0 k)) orders /\ results env p (length (concat orders)) whole = map Gave (concat orders) /\
    owes (after_reads env p (length (concat orders)) whole) (fun i => if (k <=? i) && below i count then epoch i else []).
  Proof.
    intros B. induction k; intros K.
    - exists []. repeat split; [constructor|]. subst whole. destruct (open_shuffle sh s B) as (c & sh' & -> & L & Z & I).
      exists c, sh', (drop s), []. do 2 (split; [easy|]). intros i. unfold owed, all_lists. rewrite L, Z. now destruct i.
    - destruct IHk as (orders & F & R & O); [auto|]. destruct (drain k (length (epoch k)) _ _ O) as (order & P & R' & O'); cbn beta in *; rewrite ?Nat.leb_refl, ?(K k) in * by auto.
      + intros i I. now rewrite (proj2 (Nat.leb_gt _ _)).
      + easy.
      + cbn [andb] in P. rewrite (Permutation_length P) in *. exists (orders ++ [order]). rewrite seq_S, concat_app. cbn [concat].
        rewrite app_nil_r, app_length, results_add, after_reads_add, !map_app, R, R'. repeat split; [apply Forall2_app; [easy | now repeat constructor]|].
        apply (owes_same _ _ _ O'). intros i. destruct (Nat.eqb_spec i k), (Nat.leb_spec k i), (Nat.leb_spec (S k) i); easy || lia.
  Qed.

  Lemma permutes sh s k : before 0 = drop s -> (forall i, i < k -> below i count = true) -> exists orders,
    Forall2 (@Permutation _) (map epoch (seq 0 k)) orders /\ starts_with env p (over sh [s]) (concat orders) /\
    (count = Some k -> gives env p (over sh [s]) (concat orders)).
  Proof.
    intros B K. destruct (drain_epochs sh s B k K) as (orders & F & R & O). exists orders. repeat split; try easy.
    intros C. apply yields_of_results; [easy|]. destruct (read_owes _ _ O) as [[]|(e & j & rest & _ & _ & _ & P & _)]; [easy|].
    rewrite C in P. cbn [below] in P. destruct (Nat.leb_spec k j), (Nat.ltb_spec j k); lia || now apply Permutation_nil_cons in P.
  Qed.
End AnyInput.
