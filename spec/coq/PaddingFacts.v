(** Lemmas for [padding_keeps_the_data]. *)

From Coq Require Import Arith Bool Lia List ZArith.
From Sluice Require Import Padding.
Import ListNotations.

(** * Lists *)

Lemma blocks_length {A} (f : A -> list Z) n l : (forall x, In x l -> length (f x) = n) -> length (flat_map f l) = length l * n.
Proof. induction l; cbn; intros H; [easy|]. rewrite app_length, H, IHl; auto. Qed.

Lemma nth_block {A} (f : A -> list Z) n k l : (forall x, In x l -> length (f x) = n) -> k < n ->
  forall i x, nth_error l i = Some x -> nth (i * n + k) (flat_map f l) 0%Z = nth k (f x) 0%Z.
Proof.
  intros H K. induction l as [|y l IH]; intros [|i] x; try easy; cbn [nth_error flat_map]; assert (L := H y (in_eq _ _)).
  - intros [= ->]. apply app_nth1. lia.
  - intros N. rewrite app_nth2, <- (IH (fun x I => H x (in_cons _ _ _ I)) i x N) by lia. f_equal. lia.
Qed.

Lemma nth_before_zeros n l : forall k, nth k (l ++ repeat 0%Z n) 0%Z = nth k l 0%Z.
Proof. induction l; intros k; [cbn [app]; rewrite nth_repeat|]; destruct k; cbn; auto. Qed.

Lemma nth_row sizes all i k : k < volume sizes -> nth k (row sizes all i) 0%Z = nth (i * volume sizes + k) all 0%Z.
Proof.
  unfold row. generalize (i * volume sizes). generalize (volume sizes). intros n skipped K. revert all. induction skipped; intros all.
  - cbn. revert k all K. induction n; intros [|k] [|x all] K; cbn; try easy. apply IHn. lia.
  - destruct all; [cbn; rewrite firstn_nil; now destruct k | apply IHskipped].
Qed.

(** * Sizes *)

Lemma volume_cons n sizes : volume (n :: sizes) = n * volume sizes.
Proof. reflexivity. Qed.

Lemma offset_inside index : forall sizes, inside index sizes = true -> offset sizes index < volume sizes.
Proof.
  induction index; intros [|n sizes]; cbn [inside offset]; try easy; [auto|].
  intros [I%Nat.ltb_lt O%IHindex]%andb_prop. rewrite volume_cons. nia.
Qed.

Lemma volume_grows from to : Forall2 le from to -> volume from <= volume to /\ (volume from = volume to -> volume from <> 0 -> from = to).
Proof.
  induction 1 as [|m n from to L _ [V E]]; [easy|]. rewrite !volume_cons. split; [nia|]. intros. assert (volume from <> 0) by nia.
  assert (m * volume from <= n * volume from <= n * volume to) by nia. assert (m = n) by nia. f_equal; [easy | apply E; nia].
Qed.

(** * One element *)

Lemma row_length rows sizes all i : length all = rows * volume sizes -> In i (seq 0 rows) -> length (row sizes all i) = volume sizes.
Proof. intros L I%in_seq. unfold row. rewrite firstn_length, skipn_length. apply Nat.min_l. nia. Qed.

Lemma pad_length from to : Forall2 le from to -> forall all, length all = volume from -> length (pad to from all) = volume to.
Proof.
  induction 1 as [|rows size from to R F IH]; intros all L; cbn [pad]; [rewrite app_length, repeat_length; lia|].
  destruct (volume_grows _ _ (Forall2_cons _ _ R F)) as [V _]. destruct (_ || _); rewrite app_length, repeat_length; [lia|].
  rewrite (blocks_length _ (volume to)), seq_length, volume_cons by eauto using row_length. nia.
Qed.

Lemma pad_items from to : Forall2 le from to -> forall all index, length all = volume from -> inside index to = true ->
  nth (offset to index) (pad to from all) 0%Z = if inside index from then nth (offset from index) all 0%Z else 0%Z.
Proof.
  induction 1 as [|rows size from to R F IH]; intros all [|i index] L I; try easy; cbn [pad]; [apply nth_before_zeros|].
  destruct (Nat.eqb_spec (length all) 0) as [->%length_zero_iff_nil|Some].
  { rewrite orb_true_r. cbn [orb]. rewrite nth_before_zeros, !nth_overflow by apply Nat.le_0_l. now destruct (inside _ (rows :: _)). }
  destruct (Nat.eqb_spec (length all) (volume (size :: to))) as [Full|_].
  { rewrite (proj2 (volume_grows _ _ (Forall2_cons _ _ R F))), I by congruence. apply nth_before_zeros. }
  cbn [inside offset orb] in *. apply andb_prop in I as [_ I]. rewrite volume_cons in L. destruct (Nat.eqb_spec (length (size :: to)) 1) as [One|_]; rewrite nth_before_zeros.
  { destruct F, index; try easy. cbn [inside]. destruct (Nat.ltb_spec i rows); [easy|]. apply nth_overflow. cbn in *. lia. }
  assert (B : forall j, In j (seq 0 rows) -> length (pad to from (row from all j)) = volume to) by eauto using pad_length, row_length.
  destruct (Nat.ltb_spec i rows); cbn [andb]; [|apply nth_overflow; rewrite (blocks_length _ _ _ B), seq_length; nia].
  rewrite (nth_block _ _ _ _ B (offset_inside _ _ I) i i) by now rewrite (nth_error_nth' _ 0), seq_nth by now rewrite ?seq_length.
  rewrite IH; [|apply (row_length rows), in_seq; lia|easy]. destruct (inside index from) eqn:J; [|easy]. now apply nth_row, offset_inside.
Qed.

(** * A batch *)

Lemma padded_dims_length declared elements : Forall (has_shape declared) elements -> length (padded_dims declared elements) = length declared.
Proof.
  induction 1 as [|e l [_ H] _ IH]; cbn; rewrite map_length; [easy|]. rewrite combine_length, IH. clear - H. induction H; cbn; auto.
Qed.

Lemma padded_dims_hold declared elements : Forall (has_shape declared) elements -> forall e, In e elements -> Forall2 le (dims e) (padded_dims declared elements).
Proof.
  induction 1 as [|x l [_ H] F IH]; [easy|]. apply padded_dims_length in F. cbn. intros e [<-|I%IH]; revert F; [|revert I; generalize (dims e)];
    generalize (padded_dims declared l); clear - H; induction H; intros [|n to]; try easy; cbn.
  - constructor.
  - constructor; [lia|auto].
  - inversion 1. constructor; [lia|auto].
Qed.

Lemma padded_dims_least declared bound elements : Forall (has_shape declared) elements -> elements <> [] ->
  (forall e, In e elements -> Forall2 le (dims e) bound) -> Forall2 le (padded_dims declared elements) bound.
Proof.
  induction 1 as [|x l [_ H] F IH]; [easy|]. intros _ B. assert (X := B x (in_eq _ _)). cbn [padded_dims].
  assert (P : Forall2 le (padded_dims declared l) bound).
  { destruct l; [|apply IH; [easy|auto using in_cons]]. clear - H X. revert bound X. induction H as [|? ? ? ? [-> | ->]]; inversion 1; constructor; auto with arith. }
  revert P. generalize (padded_dims declared l). clear - X. induction X; inversion 1; constructor; cbn; [lia|auto].
Qed.

Section Batch.
  Variables (declared : list (option nat)) (elements : list dense).
  Hypothesis shaped : Forall (has_shape declared) elements.
  Let to := padded_dims declared elements.

  Lemma rows_length e : In e elements -> length (pad to (dims e) (items e)) = volume to.
  Proof. intros I. apply pad_length; [now apply padded_dims_hold | now apply (proj1 (Forall_forall _ _) shaped)]. Qed.

  Lemma batch_length : length (items (padded_batch declared elements)) = volume (length elements :: to).
  Proof. apply blocks_length, rows_length. Qed.

  Lemma batch_items r e index : nth_error elements r = Some e -> inside index to = true ->
    item_at (padded_batch declared elements) (r :: index) = if inside index (dims e) then item_at e index else Some 0%Z.
  Proof.
    intros N I. assert (E := nth_error_In _ _ N). destruct (proj1 (Forall_forall _ _) shaped e E) as [L _]. unfold item_at.
    rewrite (nth_error_nth' (items (padded_batch _ _)) 0%Z).
    - cbn [padded_batch dims items offset]. fold to. rewrite (nth_block _ _ _ _ rows_length (offset_inside _ _ I) _ _ N), pad_items by now try apply padded_dims_hold.
      destruct (inside index (dims e)) eqn:J; [|easy]. symmetry. apply nth_error_nth'. rewrite L. now apply offset_inside.
    - rewrite batch_length. apply offset_inside. cbn [inside]. rewrite I, andb_true_r. apply Nat.ltb_lt, nth_error_Some. congruence.
  Qed.
End Batch.
