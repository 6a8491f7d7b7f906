(** Lemmas for [checkpoint_continues]. *)

From Coq Require Import Arith Bool Lia List.
From Sluice Require Import Element Pipeline Dataset Checkpoint DataTerms Reading Fitting.
Import ListNotations.

Section AnySetting.
  Variable env : setting.

  (** * Loading *)

  Lemma nth_serialize i states : nth i (map serialize states) NotOpen = serialize (input i states).
  Proof. unfold input. now rewrite <- (map_nth serialize). Qed.

  Lemma was_open_serialize s : was_open (serialize s) = is_open s.
  Proof. now destruct s as [? [] ?]. Qed.

  Lemma serialize_not_open s : is_open s = false -> serialize s = NotOpen.
  Proof. now destruct s as [? [] ?]. Qed.

  Lemma load_not_open exact p t : load env exact p NotOpen t = drop t.
  Proof. now destruct p. Qed.

  Lemma tensorflow_keeps_inputs st sh c l : snd (as_tensorflow_restores st sh c l) = l \/ snd (as_tensorflow_restores st sh c l) = [].
  Proof. unfold as_tensorflow_restores. destruct st as [| | | |[]| | | | | | | | |], (cache sh), (was_open (nth 0 l NotOpen)); auto. Qed.

  Lemma deserialize_fits p s : fits p s -> forall t, fits p t -> fits p (load env false p (serialize s) t).
  Proof.
    induction 1 as [st inputs sh [c|] states G C O L F IH]; intros t T; [|now apply drop_fits].
    inversion T as [? ? ? ? ts _ _ _ _ A]; subst. cbn [serialize load inputs_of].
    generalize (tensorflow_keeps_inputs st sh c (map serialize states)). destruct (as_tensorflow_restores _ _ _ _) as [c' l].
    intros E. constructor; auto using map_from_length; [easy|]. intros i q N. rewrite (input_map_from _ _ _ _ N).
    assert (T' : forall b : bool, fits q (if b then open env q (input i ts) else input i ts)) by (intros []; auto using open_fits).
    cbn in E. destruct E as [-> | ->]; [rewrite nth_serialize; auto|].
    replace (nth i [] NotOpen) with NotOpen by now destruct i. rewrite load_not_open. auto using drop_fits.
  Qed.

  (** * Save and Restore *)

  Lemma no_shared_state st a b : reshuffles st = false -> caches st = false ->
    (reshuffles st = false -> generator a = 0) -> (caches st = false -> cache a = None) ->
    (reshuffles st = false -> generator b = 0) -> (caches st = false -> cache b = None) -> a = b.
  Proof. destruct a, b. cbn. intros. f_equal; intuition congruence. Qed.

  Lemma load_exactly p s : fits p s -> forall t, fits p t -> load_shared p (drop s) (load env true p (serialize s) t) = s.
  Proof.
    induction 1 as [st inputs sh [c|] states G C O L F IH]; intros t T; inversion T as [? ? sh' c' ts G' C' _ _ A]; subst;
      cbn [serialize load load_shared drop inputs_of cursor_of]; f_equal.
    - now destruct (_ || _).
    - apply map_from_eq; [easy|]. intros i q N. rewrite input_drop, (input_map_from _ _ _ _ N), nth_serialize.
      apply IH; [easy|]. destruct (_ && _); auto using open_fits.
    - destruct (_ || _) eqn:E; [easy|]. apply orb_false_elim in E as [E S].
      apply (no_shared_state st); auto. unfold reshuffles. now destruct (seeds_of st).
    - apply map_from_eq; [easy|]. intros i q N. generalize (IH i q N _ (A i q N)).
      now rewrite !input_drop, serialize_not_open, load_not_open by auto.
  Qed.

  Lemma restore_save p s t : fits p s -> fits p t -> restore env p (save s) t = s.
  Proof. intros. apply load_exactly; auto using open_fits. Qed.

  Lemma reachable_fits p s : reachable env p s -> fits p s.
  Proof. induction 1; rewrite ?restore_save; unfold deserialize; auto using unused_fits, open_fits, read_fits, deserialize_fits. Qed.

  (** * TensorFlow's checkpoint *)

  Lemma tensorflow_loses_nothing st sh c l : stage_storable st sh (Some c) (was_open (nth 0 l NotOpen)) -> as_tensorflow_restores st sh c l = (c, l).
  Proof.
    unfold as_tensorflow_restores. intros [R C]. destruct st as [| | | |[]| | | | | | | | |]; try easy.
    - rewrite <- R by easy. now destruct c.
    - destruct (was_open _); [now rewrite C | now destruct (cache sh)].
  Qed.

  Lemma load_storable p s : fits p s -> storable p s -> forall t, fits p t -> load env false p (serialize s) t = s.
  Proof.
    induction 1 as [st inputs sh [c|] states G C O L F IH]; intros S t T; inversion S as [? ? ? ? ? S0 Si]; subst;
      inversion T as [? ? sh' c' ts G' C' _ L' A]; subst; cbn [serialize load drop inputs_of].
    - rewrite tensorflow_loses_nothing by now rewrite nth_serialize, was_open_serialize. f_equal.
      apply map_from_eq; [easy|]. intros i q N. rewrite nth_serialize. apply IH; auto. destruct (_ && _); auto using open_fits.
    - f_equal; [destruct S0; now apply (no_shared_state st)|].
      rewrite <- (map_from_eq (fun i _ => input i states) inputs states) by easy. symmetry.
      apply map_from_eq; [now rewrite map_length|]. intros i q N.
      now rewrite input_drop, <- (IH i q N (Si i q N) _ (A i q N)), serialize_not_open, load_not_open by auto.
  Qed.

  (** [unlike p s t]: each generator of [t] that reshuffles is ahead of that of [s], and
      each cache is another. Opening [t] keeps that so. *)
  Inductive unlike : pipeline -> state -> state -> Prop :=
  | Unlike st inputs s t :
      (reshuffles st = true -> generator (shared_of s) < generator (shared_of t)) ->
      (caches st = true -> cache (shared_of s) <> cache (shared_of t)) ->
      (forall i q, nth_error inputs i = Some q -> unlike q (input i (inputs_of s)) (input i (inputs_of t))) ->
      unlike (Pipeline st inputs) s t.

  Lemma drop_unlike p s t : unlike p s t -> unlike p s (drop t).
  Proof. induction 1 as [st inputs s [sh c ts]]; constructor; auto. intros. cbn. rewrite input_drop. auto. Qed.

  Lemma open_unlike p s t : unlike p s t -> unlike p s (open env p t).
  Proof.
    induction 1 as [st inputs s t G C U IH]. destruct (open_shared env st inputs t) as [G' C']. constructor; rewrite ?G', ?C'; auto.
    - intros R%G. lia.
    - intros i q N. cbn. rewrite (input_map_from _ _ _ _ N). destruct (opens_input _ _ _); auto using drop_unlike.
  Qed.

  Fixpoint some_unlike (p : pipeline) s :=
    let (st, inputs) := p in
    State (Shared (if reshuffles st then S (generator (shared_of s)) else 0) (if caches st then if cache (shared_of s) then None else Some [] else None))
      None (map_from (fun i q => drop (some_unlike q (input i (inputs_of s)))) 0 inputs).

  Lemma some_unlike_is p : forall s, fits p (some_unlike p s) /\ unlike p s (some_unlike p s).
  Proof.
    induction p as [st inputs IH] using pipeline_induction. intros s. cbn. split; constructor; cbn; auto using map_from_length;
      try (intros i q N; rewrite (input_map_from _ _ _ _ N); apply drop_fits || apply drop_unlike; now apply (IH i)); try (intros ->; auto).
    - intros _ i. destruct (nth_error inputs i) eqn:N; [now rewrite (input_map_from _ _ _ _ N), drop_not_open|].
      apply nth_error_None in N. unfold input. now rewrite nth_overflow by now rewrite map_from_length.
    - now destruct (cache _).
  Qed.

  Lemma loaded_is_storable p s : fits p s -> forall t, unlike p s t -> load env false p (serialize s) t = s -> storable p s.
  Proof.
    induction 1 as [st inputs sh [c|] states G C O L F IH]; intros t U E; inversion U as [? ? ? ? G' C' A]; subst; cbn [serialize load inputs_of] in E, A.
    - assert (S0 : stage_storable st sh (Some c) (is_open (input 0 states))).
      { unfold as_tensorflow_restores in E. rewrite nth_serialize, was_open_serialize in E. split; intros ->; [injection E as E _; now rewrite <- E|].
        intros W. rewrite W in E. destruct (cache sh); [|easy]. injection E as _ E. rewrite <- E in W.
        destruct inputs; [easy|]. unfold input at 1 in W. cbn in W. now rewrite load_not_open, drop_not_open in W. }
      rewrite tensorflow_loses_nothing in E by now rewrite nth_serialize, was_open_serialize. injection E as E.
      constructor; [easy|]. intros i q N. apply (f_equal (input i)) in E. rewrite (input_map_from _ _ _ _ N), nth_serialize in E.
      refine (IH i q N _ _ E). destruct (_ && _); auto using open_unlike.
    - destruct t as [sh' c' ts]. injection E as -> E. cbn in G', C'. constructor.
      + split; [destruct (reshuffles st); [lia|easy] | destruct (caches st); [now destruct C'|easy]].
      + intros i q N. apply (IH i q N _ (A i q N)). cbn. now rewrite serialize_not_open, load_not_open, <- input_drop, E by auto.
  Qed.

  Lemma deserialize_iff p s : fits p s -> storable p s <-> forall target, fits p target -> deserialize env p (serialize s) target = s.
  Proof.
    intros F. split.
    - intros S t T. apply load_storable; auto using open_fits.
    - intros R. destruct (some_unlike_is p s) as [T U]. exact (loaded_is_storable p s F _ (open_unlike _ _ _ U) (R _ T)).
  Qed.
End AnySetting.
