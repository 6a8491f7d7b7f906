(** Lemmas for [shuffle_is_a_permutation] and [shuffle_window], about a shuffle of
    the rows [xs]. *)

From Coq Require Import Arith Lia List NArith Permutation.
From Sluice Require Import Dataset.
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

Lemma concat_start c s : concat (lists (start_epoch c s)) = concat (lists c).
Proof. unfold start_epoch. destruct (is_open s); cbn; now rewrite ?concat_app, ?app_nil_r. Qed.

Lemma in_firstn {A} (e : A) n : forall m l, n <= m -> In e (firstn n l) -> In e (firstn m l).
Proof. induction n; intros [|m] [|x l]; cbn; try easy. intros L [|]; auto. right. apply IHn; auto with arith. Qed.

Lemma skipn_next {A} n : forall l : list A, skipn n l = match nth_error l n with Some e => e :: skipn (S n) l | None => [] end.
Proof. induction n; intros [|x l]; try easy. apply IHn. Qed.

Lemma in_firstn_nth {A} (e : A) n : forall l, nth_error l n = Some e -> In e (firstn (S n) l).
Proof. induction n; intros [|x l]; try easy; [now intros [= ->]; left | right; now apply IHn]. Qed.

Section OfRows.
  Variables (sample : N * N -> nat -> N) (xs : list element) (size : nat) (count : option nat) (sd : seeds).
  Hypothesis has_room : 0 < size.

  Let p := [Shuffle size count sd; Slices xs].
  Let open_input (s : state) := open sample [Slices xs] (snd s).
  Let read_input := dropping_at_end (read sample [Slices xs]).
  Let fill n := fill open_input read_input n size count.

  (** The input is closed, or at a row. *)
  Definition at_row (row : option nat) : state := (match row with Some n => [Cursor n false (0, 0)%N 0 []] | None => [] end, [0]).
  Definition next_row row := match row with Some n => n | None => 0 end.

  Lemma read_row row : read_input (ensure_open open_input (at_row row)) =
    match nth_error xs (next_row row) with Some e => (Gave e, at_row (Some (S (next_row row)))) | None => (Ended, at_row None) end.
  Proof. unfold read_input, dropping_at_end. destruct row; cbn -[nth_error]; now destruct (nth_error _ _). Qed.

  Definition taking e c row := with_flag true (with_lists (append_to_last e (lists (start_epoch c (at_row row)))) (start_epoch c (at_row row))).

  (** Whatever each turn of [fill] keeps, [fill] keeps. *)
  Lemma fill_ind (P : cursor -> option nat -> Prop) :
    (forall c row, P c row -> wants_more size count c (at_row row) = true ->
       match nth_error xs (next_row row) with
       | Some e => P (taking e c row) (Some (S (next_row row)))
       | None => P (start_epoch c (at_row row)) None
       end) ->
    forall n c row, P c row -> exists c' row', fill n c (at_row row) = (false, c', at_row row') /\ P c' row'.
  Proof.
    intros T. induction n; intros c row H; unfold fill; cbn [Dataset.fill]; [eauto|].
    destruct (wants_more _ _ _ _) eqn:W; [|eauto]. specialize (T _ _ H W). rewrite read_row.
    destruct (nth_error _ _); [now apply IHn|]. destruct (flag _); [now apply IHn|]. revert IHn. unfold fill. destruct count; eauto.
  Qed.

  Lemma draw_from_spec : forall epochs c g, concat epochs <> [] -> exists j l e rest later c' g',
    epochs = repeat [] j ++ l :: later /\ Permutation l (e :: rest) /\ draw_from sample sd epochs c g = (Gave e, c', g') /\
    lists c' = rest :: later /\ position c' = position c /\ flag c' = flag c.
  Proof.
    induction epochs as [|[|x l] later IH]; intros c g H; [easy| |]; cbn [draw_from].
    - destruct (draw_seeds _ _ _) as [st h]. destruct (IH (with_stream st c) h H) as (j & l & e & rest & la & c' & g' & -> & R).
      now exists (S j), l, e, rest, la, c', g'.
    - set (j := N.to_nat _). destruct (take_item_takes j (x :: l)) as (e & rest & -> & R).
      + assert (M := N.mod_lt (sample (stream c) (drawn c)) (N.of_nat (length (x :: l)))). cbn [length] in *. lia.
      + exists 0, (x :: l), e, rest, later. now do 2 eexists.
  Qed.

  Lemma concat_empties {A} j : concat (repeat (@nil A) j) = [].
  Proof. now induction j. Qed.

  Definition whole c g row : state := (c :: fst (at_row row), g :: snd (at_row row)).
  Let fuel := 5 + size + match count with Some k => k | None => 0 end.

  Lemma read_whole c g row c' row' : fill fuel c (at_row row) = (false, c', at_row row') ->
    read sample p (whole c g row) =
    if held c' =? 0 then (Ended, whole c' g row') else let '(r, c, g) := draw_from sample sd (lists c') c' g in (r, whole c g row').
  Proof.
    intros F. unfold p, whole. cbn [read step]. unfold shuffle. change (Dataset.fill _ _ _ _ _ _ _) with (fill fuel c (at_row row)).
    rewrite F. destruct (_ =? _); [easy|]. now destruct (draw_from _ _ _ _ _) as [[] ?].
  Qed.

  Lemma open_whole g : exists c g', open sample p [g; 0] = whole c g' None /\ lists c = [] /\ position c = 0.
  Proof. cbn. destruct (draw_seeds _ _ _). now do 2 eexists. Qed.

  (** * The window *)

  Definition within given c row :=
    held c <= size /\ next_row row <= given + held c /\ forall e, In e (concat (lists c)) -> In e (firstn (given + held c) xs).

  Lemma read_within given c g row : within given c row -> exists r c' g' row',
    read sample p (whole c g row) = (r, whole c' g' row') /\ within (S given) c' row' /\ forall e, r = Gave e -> In e (firstn (given + size) xs).
  Proof.
    intros W. destruct (fill_ind (within given)) with (n := fuel) (c := c) (row := row) as (c1 & row1 & F & L & N & I); [|easy|].
    { clear c row W. intros c row (L & N & I) [_ W%Nat.ltb_lt]%andb_prop. unfold within, held in *.
      destruct (nth_error _ _) eqn:E; cbn [taking lists with_flag with_lists next_row]; rewrite ?concat_append, concat_start, ?app_length; cbn [length];
        repeat split; auto; try lia.
      intros x [H%I|[<-|[]]]%in_app_or; [|apply in_firstn_nth in E]; (eapply in_firstn; [|eassumption]); lia. }
    rewrite (read_whole _ _ _ _ _ F). destruct (Nat.eqb_spec (held c1) 0) as [Z|Z].
    - exists Ended, c1, g, row1. repeat split; try easy; try lia. intros e H%I. eapply in_firstn; [|eassumption]. lia.
    - destruct (draw_from_spec (lists c1) c1 g) as (j & l & e & rest & later & c' & g' & E & P & -> & E' & _); [intros E; unfold held in Z; now rewrite E in Z|].
      assert (Q : Permutation (concat (lists c1)) (e :: concat (lists c'))) by (rewrite E, E', concat_app, concat_empties; cbn; now rewrite P).
      assert (H : held c1 = S (held c')) by apply (Permutation_length Q).
      exists (Gave e), c', g', row1. repeat split; try lia.
      + intros x X. replace (S given + held c') with (given + held c1) by lia. apply I. rewrite Q. now right.
      + intros x [= <-]. apply (in_firstn _ (given + held c1)); [lia|]. apply I. rewrite Q. now left.
  Qed.

  Lemma results_within n : forall given c g row i e, within given c row ->
    nth_error (results sample p n (whole c g row)) i = Some (Gave e) -> In e (firstn (given + i + size) xs).
  Proof.
    induction n; intros given c g row i e W; [now destruct i|]. cbn [results].
    destruct (read_within given c g row W) as (r & c' & g' & row' & -> & W' & I). destruct i; cbn [nth_error fst snd].
    - rewrite Nat.add_0_r. intros [= ->]. auto.
    - rewrite <- Nat.add_succ_comm. now apply IHn.
  Qed.

  Lemma window g n i e : nth_error (results sample p n (open sample p [g; 0])) i = Some (Gave e) -> In e (firstn (i + size) xs).
  Proof.
    destruct (open_whole g) as (c & g' & -> & L & _). apply (results_within n 0). unfold within, held. rewrite L. cbn. repeat split; easy || lia.
  Qed.

  (** * Epochs *)

  Definition unread row := match row with Some n => skipn n xs | None => [] end.

  (** What the [i]th of the epochs from the oldest held one onwards has yet to give. *)
  Fixpoint owed_by (lists : list (list element)) unread opened i :=
    match lists, i with
    | [], _ => if below (opened + i) count then xs else []
    | [l], 0 => l ++ unread
    | l :: _, 0 => l
    | _ :: later, S i => owed_by later unread opened i
    end.
  Definition owed c row := owed_by (lists c) (unread row) (position c).

  Lemma owed_by_last a u b v opened opened' : a ++ u = b ++ v -> opened = opened' ->
    forall before i, owed_by (before ++ [a]) u opened i = owed_by (before ++ [b]) v opened' i.
  Proof. intros E <-. induction before as [|l [] IH]; intros [|i]; cbn in *; auto; apply IH. Qed.

  Lemma owed_by_new opened : below opened count = true -> forall lists i, owed_by (lists ++ [[]]) xs (S opened) i = owed_by lists [] opened i.
  Proof.
    intros B. induction lists as [|l [] IH]; intros [|i]; try apply IH; cbn; now rewrite ?Nat.add_0_r, ?B, ?app_nil_r, ?Nat.add_succ_r.
  Qed.

  Lemma owed_by_skip u opened l later j i : owed_by (repeat [] j ++ l :: later) u opened i = if i <? j then [] else owed_by (l :: later) u opened (i - j).
  Proof.
    revert i. induction j; intros i; [now rewrite Nat.sub_0_r|]. destruct i; [now destruct j|].
    change (S i <? S j) with (i <? j). cbn [Nat.sub]. rewrite <- IHj. now destruct j.
  Qed.

  (** An open input has a list, and has given an element. *)
  Definition sound c (row : option nat) := row <> None -> lists c <> [] /\ flag c = true.

  Lemma start_owed c row : sound c row -> wants_more size count c (at_row row) = true ->
    lists (start_epoch c (at_row row)) <> [] /\ forall i, owed (start_epoch c (at_row row)) (Some (next_row row)) i = owed c row i.
  Proof.
    intros S [[W _]%andb_prop _]%andb_prop. destruct row; [now split; [apply S|]|].
    split; [cbn; now destruct (lists c) | now apply owed_by_new].
  Qed.

  Lemma fill_owed n c row : sound c row -> exists c' row', fill n c (at_row row) = (false, c', at_row row') /\
    sound c' row' /\ held c <= held c' /\ forall i, owed c' row' i = owed c row i.
  Proof.
    intros S. apply (fill_ind (fun c' row' => sound c' row' /\ held c <= held c' /\ forall i, owed c' row' i = owed c row i)); [|easy].
    intros d r (D & H & O) W. destruct (start_owed d r D W) as [N O']. unfold held in *. rewrite <- (concat_start d (at_row r)) in H.
    unfold taking. set (d' := start_epoch d (at_row r)) in *. destruct (exists_last N) as (before & l & E).
    assert (U := skipn_next (next_row r) xs). destruct (nth_error _ _) as [e|]; (split; [|split]); try easy; cbn [lists with_flag with_lists].
    - intros _. cbn. rewrite E, append_to_snoc. now destruct before.
    - rewrite concat_append, app_length. lia.
    - intros i. rewrite <- O, <- O'. unfold owed. cbn [lists with_flag with_lists position unread]. rewrite E, append_to_snoc, U.
      apply owed_by_last; now rewrite <- ?app_assoc.
    - intros i. rewrite <- O, <- O'. unfold owed, unread. now rewrite U.
  Qed.

  Lemma owed_by_nothing opened : xs = [] \/ below opened count = false -> forall lists i, concat lists = [] -> owed_by lists [] opened i = [].
  Proof.
    intros B. induction lists as [|l later IH]; intros i C.
    - cbn. destruct B as [->|B]; [now destruct (below _ _)|]. destruct count; [|easy]. cbn [below] in *.
      apply Nat.ltb_ge in B. now rewrite (proj2 (Nat.ltb_ge _ _)) by lia.
    - apply app_eq_nil in C as [-> C]. destruct i, later; auto; now apply IH.
  Qed.

  Lemma wants_some c s : held c = 0 -> wants_more size count c s = (is_open s || below (position c) count)%bool.
  Proof. intros H. unfold wants_more. now rewrite H, (proj2 (Nat.ltb_lt _ _) has_room), Bool.orb_true_r, !Bool.andb_true_r. Qed.

  Lemma taking_holds n e c row c' s : sound c row -> fill n (taking e c row) (at_row (Some (S (next_row row)))) = (false, c', s) -> held c' <> 0.
  Proof.
    intros _ F. destruct (fill_owed n (taking e c row) (Some (S (next_row row)))) as (d & r & F' & _ & H & _).
    - intros _. split; [|easy]. cbn. intros E%(f_equal (@concat _)). rewrite concat_append in E. now destruct (concat _) in E.
    - rewrite F in F'. injection F' as <- _. unfold held in H at 1. cbn in H. rewrite concat_append, app_length in H. cbn in H. lia.
  Qed.

  (** If filling finds nothing, nothing is owed. *)
  Lemma fill_closed n c c' s : held c = 0 -> fill (S n) c (at_row None) = (false, c', s) -> held c' = 0 -> forall i, owed c None i = [].
  Proof.
    intros H F H' i. apply owed_by_nothing; [|now apply length_zero_iff_nil].
    unfold fill in F. cbn [Dataset.fill] in F. rewrite wants_some, read_row in F by easy. cbn [is_open at_row fst orb] in F.
    destruct (below _ _); [left|now right]. destruct (nth_error xs _) eqn:E; [|now destruct xs].
    now apply (taking_holds n e c None) in F.
  Qed.

  Lemma fill_nothing c row c' row' : sound c row -> fill fuel c (at_row row) = (false, c', at_row row') -> held c' = 0 -> forall i, owed c row i = [].
  Proof.
    intros S F H'. assert (H : held c = 0).
    { destruct (fill_owed fuel c row S) as (d & r & F' & _ & H & _). rewrite F in F'. injection F' as <- _. lia. }
    destruct row as [n|]; [|now apply (fill_closed _ _ _ _ H F)].
    change fuel with (Datatypes.S (Datatypes.S (fuel - 2))) in F. remember (Datatypes.S (fuel - 2)) as more eqn:M.
    unfold fill in F. cbn [Dataset.fill] in F. rewrite wants_some, read_row in F by easy. cbn [is_open at_row fst orb next_row] in F.
    unfold owed, unread. rewrite skipn_next. destruct (nth_error xs n) as [e|]; [now apply (taking_holds more e c (Some n)) in F|].
    change (start_epoch c _) with c in F. rewrite (proj2 (S ltac:(easy))), M in F. now apply (fill_closed _ _ _ _ H F).
  Qed.

  Lemma read_owed c g row : sound c row -> exists r c' g' row', read sample p (whole c g row) = (r, whole c' g' row') /\ sound c' row' /\
    (r = Ended /\ (forall i, owed c row i = []) \/
     exists e j, r = Gave e /\ (forall i, i < j -> owed c row i = []) /\ Permutation (owed c row j) (e :: owed c' row' 0) /\
       forall i, owed c' row' (S i) = owed c row (j + S i)).
  Proof.
    intros S. destruct (fill_owed fuel c row S) as (c1 & row1 & F & S1 & _ & O). rewrite (read_whole _ _ _ _ _ F).
    destruct (Nat.eqb_spec (held c1) 0) as [Z|Z].
    - exists Ended, c1, g, row1. eauto 6 using fill_nothing.
    - destruct (draw_from_spec (lists c1) c1 g) as (j & l & e & rest & later & c' & g' & E & P & -> & E' & Q & G); [intros E; unfold held in Z; now rewrite E in Z|].
      exists (Gave e), c', g', row1. split; [easy|]. split; [intros []%S1; split; now rewrite ?E', ?G|]. right. exists e, j.
      repeat split; intros; rewrite <- O; unfold owed; rewrite E, ?E', ?Q, owed_by_skip.
      + now rewrite (proj2 (Nat.ltb_lt _ _)).
      + rewrite Nat.ltb_irrefl, Nat.sub_diag. destruct later; cbn; now rewrite P.
      + rewrite (proj2 (Nat.ltb_ge _ _)) by lia. replace (j + Datatypes.S i - j) with (Datatypes.S i) by lia. now destruct later.
  Qed.

  Lemma results_add n : forall m s, results sample p (n + m) s = results sample p n s ++ results sample p m (after_reads sample p n s).
  Proof. induction n; intros; cbn [Nat.add results after_reads app]; now rewrite ?IHn. Qed.

  (** The first epoch that owes anything comes out whole, and the others stay as they are. *)
  Lemma drain n : forall c g row j, sound c row -> (forall i, i < j -> owed c row i = []) -> length (owed c row j) = S n ->
    exists order c' g' row', results sample p (S n) (whole c g row) = map Gave order /\ Permutation (owed c row j) order /\
      after_reads sample p (S n) (whole c g row) = whole c' g' row' /\ sound c' row' /\
      owed c' row' 0 = [] /\ forall i, owed c' row' (S i) = owed c row (j + S i).
  Proof.
    induction n as [n IH] using lt_wf_ind. intros c g row j So B L. cbn [results after_reads].
    destruct (read_owed c g row So) as (r & c1 & g1 & row1 & -> & S1 & [[_ O]|(e & k & -> & K & P & O)]); [now rewrite O in L|].
    assert (k = j) as ->.
    { destruct (Nat.lt_total k j) as [H|[|H]]; [rewrite B in P by easy; now apply Permutation_nil_cons in P|easy|now rewrite K in L]. }
    rewrite (Permutation_length P) in L. injection L as L. cbn [fst snd]. destruct n.
    - apply length_zero_iff_nil in L. rewrite L in P. now exists [e], c1, g1, row1.
    - destruct (IH n ltac:(lia) c1 g1 row1 0 S1 ltac:(lia) L) as (order & c' & g' & row' & -> & P' & A & S' & Z & O').
      exists (e :: order), c', g', row'. rewrite P, P'. repeat split; try easy; try now apply S'. intros i. now rewrite O', <- O.
  Qed.

  Lemma drain_epochs (N : xs <> []) k : forall c g row j, sound c row -> (forall i, i < j -> owed c row i = []) -> (forall i, i < k -> owed c row (j + i) = xs) ->
    exists orders, length orders = k /\ Forall (Permutation xs) orders /\
      results sample p (k * length xs) (whole c g row) = map Gave (concat orders) /\
      ((forall i, owed c row (j + k + i) = []) -> fst (read sample p (after_reads sample p (k * length xs) (whole c g row))) = Ended).
  Proof.
    induction k; intros c g row j So B X.
    - exists []. repeat split; auto. intros Z. cbn [Nat.mul after_reads].
      destruct (read_owed c g row So) as (r & c1 & g1 & row1 & -> & _ & [[-> _]|(e & k & _ & _ & P & _)]); [easy|].
      replace (owed c row k) with (@nil element) in P; [now apply Permutation_nil_cons in P|].
      destruct (le_lt_dec j k); [rewrite <- (Z (k - j)); f_equal; lia | now rewrite B].
    - assert (J : owed c row j = xs) by (rewrite <- (X 0), Nat.add_0_r; easy || lia).
      assert (L : length xs = S (length xs - 1)) by (destruct xs; cbn; easy || lia).
      destruct (drain (length xs - 1) c g row j So B) as (order & c' & g' & row' & R & P & A & S' & Z & O); [now rewrite J|].
      rewrite <- L, ?J in *. destruct (IHk c' g' row' 1 S') as (orders & K & F & R' & E).
      + intros [|] ?; easy || lia.
      + intros i I. cbn [Nat.add]. rewrite O. apply X. lia.
      + exists (order :: orders). cbn [Nat.mul length concat]. rewrite results_add, R, A, R', map_app, K. repeat split; auto.
        intros Y. replace (after_reads _ _ (_ + _) _) with (after_reads sample p (k * length xs) (whole c' g' row')).
        * apply E. intros i. cbn [Nat.add]. rewrite O, <- (Y i). f_equal. lia.
        * rewrite <- A. generalize (whole c g row), (k * length xs). clear. induction (length xs); intros; cbn [Nat.add after_reads]; auto.
  Qed.

  Lemma epochs g k (s := open sample p [g; 0]) (n := k * length xs) : match count with Some most => k <= most | None => True end ->
    exists orders, length orders = k /\ Forall (Permutation xs) orders /\ results sample p n s = map Gave (concat orders) /\
      (count = Some k -> fst (read sample p (after_reads sample p n s)) = Ended).
  Proof.
    subst s n. intros K. destruct (open_whole g) as (c & g' & -> & L & Z).
    assert (O : forall i, owed c None i = if below i count then xs else []) by (intros; unfold owed; now rewrite L, Z).
    assert (D : xs = [] \/ xs <> []) by (destruct xs; auto; now right). destruct D as [E|N].
    - exists (repeat [] k). replace (k * length xs) with 0 by (rewrite E; cbn; lia). rewrite repeat_length, concat_empties. repeat split.
      + apply Forall_forall. intros x ->%repeat_spec. now rewrite E.
      + intros _. cbn [after_reads]. destruct (read_owed c g' None ltac:(easy)) as (r & c1 & g1 & row1 & -> & _ & [[-> _]|(e & j & _ & _ & P & _)]); [easy|].
        rewrite O, E in P. destruct (below _ _); now apply Permutation_nil_cons in P.
    - destruct (drain_epochs N k c g' None 0) as (orders & A & B & C & D); try easy.
      + intros i I. rewrite O. destruct count; [|easy]. cbn [below Nat.add]. now rewrite (proj2 (Nat.ltb_lt _ _)) by lia.
      + exists orders. repeat split; auto. intros E. apply D. intros i. rewrite O, E. cbn [below]. now rewrite (proj2 (Nat.ltb_ge _ _)) by lia.
  Qed.
End OfRows.
