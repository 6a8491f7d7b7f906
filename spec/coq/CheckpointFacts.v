(** Lemmas for [checkpoint_continues]. *)

From Coq Require Import Arith Bool Lia List NArith.
From Sluice Require Import Element Pipeline Dataset Checkpoint DataTerms Reading.
Import ListNotations.

(** How a stage may change its own generator and cache. *)
Definition may_change st sh sh' := (reshuffles st = false -> generator sh' = generator sh) /\ (caches st = false -> cache sh' = cache sh).

Section AnySetting.
  Variable env : setting.

  (** * A stage keeps whatever its inputs keep *)

  Section OneInput.
    Variables (open_input : state -> state) (read_and_keep : state -> result * state) (P : state -> Prop).
    Hypothesis opening : forall s, P s -> P (open_input s).
    Hypothesis keeping : forall s, P s -> P (snd (read_and_keep s)).
    Hypothesis dropping : forall s, P s -> P (drop s).

    Lemma reading s : P s -> P (snd (dropping_at_end read_and_keep s)).
    Proof. intros H%keeping. unfold dropping_at_end. destruct (read_and_keep s) as [[] ?]; cbn; auto. Qed.

    Lemma ensuring s : P s -> P (ensure_open open_input s).
    Proof. unfold ensure_open. destruct (is_open s); auto. Qed.

    Ltac after_read s := let H := fresh in assert (H := reading s); destruct (dropping_at_end read_and_keep s) as [[] ?]; cbn in H.

    Lemma gather_keeps n : forall s, P s -> P (snd (gather read_and_keep n s)).
    Proof.
      induction n; intros s H; cbn; auto. after_read s; auto.
      specialize (IHn _ (H0 H)). now destruct (gather _ n _) as [[] ?].
    Qed.

    Lemma repeat_epochs_keeps n : forall c s, P s -> P (snd (repeat_epochs open_input read_and_keep n c s)).
    Proof. induction n; intros c s H; cbn; auto. destruct (is_open s); cbn; auto. after_read s; auto. Qed.

    Lemma repeat_endlessly_keeps n : forall c s, P s -> P (snd (repeat_endlessly open_input read_and_keep n c s)).
    Proof.
      induction n; intros c s H%ensuring; cbn; after_read (ensure_open open_input s); auto. destruct (flag c); auto.
    Qed.

    Lemma fill_keeps size count n : forall c s, P s -> P (snd (fill open_input read_and_keep n size count c s)).
    Proof.
      induction n; intros c s H; cbn; destruct (wants_more _ _ _ _); auto. apply ensuring in H.
      after_read (ensure_open open_input s); auto. destruct (flag _), count; auto.
    Qed.

    Lemma unbatch_keeps n : forall rows s, P s -> P (snd (unbatch read_and_keep n rows s)).
    Proof. induction n; intros [] s H; cbn; auto. after_read s; auto. destruct (can_unstack _); auto. Qed.

    Lemma draw_from_keeps sd l : forall c sh (sh' := snd (draw_from env sd l c sh)),
      (fresh sd = false -> generator sh' = generator sh) /\ cache sh' = cache sh.
    Proof.
      induction l as [|[] l IH]; intros c sh; cbn [draw_from]; [easy| |now destruct (take_item _ _)].
      unfold draw_seeds. destruct (fresh sd); [|apply IH]. split; [easy|]. now rewrite (proj2 (IH _ _)).
    Qed.

    Lemma step_one_keeps st n c sh s (out := step_one env open_input read_and_keep st n c sh s) :
      P s -> P (snd out) /\ may_change st sh (snd (fst out)).
    Proof.
      intros H. subst out. unfold may_change. destruct st as [| | |size count sd|[k|]|count|count|size d| |shards index| | | |]; cbn [step_one]; try easy.
      - now match goal with |- context [if ?b then (Gave _, _, _, _) else _] => destruct b end.
      - unfold shuffle. generalize (fill_keeps size count (limit env) c s H).
        destruct (fill _ _ _ _ _ _ _) as [[[] ?] ?]; [easy|]. destruct (_ =? _); [easy|].
        repeat split; [easy|apply draw_from_keeps|intros _; apply draw_from_keeps].
      - generalize (repeat_epochs_keeps (k - position c) c s H). now destruct (repeat_epochs _ _ _ _ _) as [[] ?].
      - generalize (repeat_endlessly_keeps 1 c s H). now destruct (repeat_endlessly _ _ _ _ _) as [[] ?].
      - destruct (below _ _); [after_read s | after_read (drop s)]; auto.
      - set (k := match count with Some _ => _ | _ => _ end). generalize (gather_keeps k s H).
        destruct (gather _ _ _) as [[? []] t]; [easy|]. after_read t; auto.
      - generalize (gather_keeps size s H). now destruct (gather _ _ _) as [[[] [[]|]] ?], d.
      - generalize (unbatch_keeps (limit env) (held c) s H). now destruct (unbatch _ _ _ _) as [[] ?].
      - generalize (gather_keeps (shard_gap shards index (position c)) s H).
        destruct (gather _ _ _) as [[? []] t]; [easy|]. after_read t; auto.
      - destruct (is_open s); [|easy]. unfold write_cache. apply keeping in H. destruct (read_and_keep s) as [r t].
        now destruct (match r with Ended => true | _ => _ end), (cache sh).
    Qed.
  End OneInput.

  Section SeveralInputs.
    Variables (open_input : nat -> state -> state) (read_and_keep : nat -> state -> result * state).
    Variables (P : nat -> state -> Prop) (count : nat).
    Hypothesis opening : forall i s, P i s -> P i (open_input i s).
    Hypothesis keeping : forall i s, P i s -> P i (snd (read_and_keep i s)).
    Hypothesis dropping : forall i s, P i s -> P i (drop s).
    Hypothesis beyond : forall i s, count <= i -> P i s.

    Definition all_keep inputs := length inputs = count /\ forall i, P i (input i inputs).

    Lemma replace_keeps i s inputs : all_keep inputs -> P i s -> all_keep (replace i s inputs).
    Proof.
      intros [L A] H. split; [now rewrite replace_length|]. intros j. unfold input. rewrite nth_replace.
      destruct (Nat.eqb_spec j i) as [->|], (_ <? _); easy || apply A.
    Qed.

    Lemma drop_all_keeps inputs : all_keep inputs -> all_keep (map drop inputs).
    Proof. intros [L A]. split; [now rewrite map_length|]. intros i. rewrite input_drop. auto. Qed.

    Lemma read_at_keeps i inputs : all_keep inputs -> all_keep (snd (read_at read_and_keep i inputs)).
    Proof.
      intros A. unfold read_at. generalize (reading _ (P i) (keeping i) (dropping i) _ (proj2 A i)).
      destruct (dropping_at_end _ _). now apply replace_keeps.
    Qed.

    Lemma concatenate_keeps n : forall c inputs, all_keep inputs -> all_keep (snd (concatenate open_input read_and_keep n c inputs)).
    Proof.
      induction n; intros c inputs A; cbn [concatenate]; [now apply drop_all_keeps|].
      assert (B := replace_keeps _ _ _ A (keeping _ _ (proj2 A (position c)))). destruct (read_and_keep _ _) as [[] s]; try easy.
      apply IHn. destruct (_ =? _); [|easy]. apply replace_keeps, opening, B. easy.
    Qed.

    Lemma zip_keeps inputs : all_keep inputs -> all_keep (snd (zip read_and_keep inputs)).
    Proof.
      intros [L A]. unfold zip. set (l := map_from _ _ _). assert (B : all_keep (snd (split l))).
      { split; [subst l; now rewrite split_length_r, map_from_length|]. intros i. destruct (nth_error inputs i) as [s|] eqn:N.
        - generalize (split_nth l i (Ended, input 0 [])). unfold l at 1. rewrite (nth_map_from _ _ _ _ _ _ N).
          intros E%(f_equal snd). cbn in E. unfold input in E |- *. cbn [nth] in E. rewrite <- E. apply reading; auto.
          specialize (A i). unfold input in A. now rewrite (nth_error_nth _ _ _ N) in A.
        - apply nth_error_None in N. apply beyond. lia. }
      destruct (split l). destruct (forallb _ _); cbn; auto using drop_all_keeps.
    Qed.

    Lemma interleave_keeps stop n : forall inputs, all_keep inputs -> all_keep (snd (interleave read_and_keep n stop inputs)).
    Proof.
      induction n; intros inputs A; cbn [interleave]; [easy|]. apply (read_at_keeps 0) in A.
      destruct (read_at _ 0 _) as [[] l]; cbn [snd] in *; auto using drop_all_keeps.
      destruct (selected _ _) as [i|]; [|easy]. destruct (is_open _); auto. apply (read_at_keeps i) in A.
      destruct (read_at _ i _) as [[] ?]; try easy. destruct (_ || _); cbn [snd] in *; auto using drop_all_keeps.
    Qed.

    Lemma step_keeps st n c sh inputs (out := step env open_input read_and_keep st n c sh inputs) :
      all_keep inputs -> all_keep (snd out) /\ may_change st sh (snd (fst out)).
    Proof.
      intros A. subst out. assert (O := step_one_keeps _ _ (P 0) (opening 0) (keeping 0) (dropping 0) st n c sh _ (proj2 A 0)).
      destruct st; cbn [step]; try (destruct (step_one _ _ _ _ _ _ _ _) as [[[] ?] ?], O; split; [now apply replace_keeps|assumption]).
      - generalize (concatenate_keeps (2 - position c) c _ A). now destruct (concatenate _ _ _ _ _) as [[] ?].
      - generalize (zip_keeps _ A). now destruct (zip _ _).
      - generalize (interleave_keeps stop_on_empty (limit env) _ A). now destruct (interleave _ _ _ _).
    Qed.
  End SeveralInputs.

  (** * Every reachable state fits *)

  Lemma unused_fits p : fits p (unused p).
  Proof.
    induction p as [st inputs IH] using pipeline_induction. cbn. constructor; auto using map_length.
    - intros _. clear. induction inputs as [|[] ? IH]; intros []; easy || apply IH.
    - intros i q N. unfold input. rewrite (nth_error_nth _ _ _ (map_nth_error unused _ _ N)). eauto.
  Qed.

  Lemma drop_fits p s : fits p s -> fits p (drop s).
  Proof. induction 1; cbn; constructor; auto; intros; rewrite ?map_length, ?input_drop; auto using drop_not_open. Qed.

  Lemma open_shared st inputs s (sh := shared_of (open env (Pipeline st inputs) s)) :
    generator sh = generator (shared_of s) + (if reshuffles st then 2 else 0) /\ cache sh = cache (shared_of s).
  Proof. subst sh. cbn. unfold reshuffles, draw_seeds. destruct (seeds_of st) as [sd|]; [destruct (fresh sd)|]; auto. Qed.

  Lemma open_fits p s : fits p s -> fits p (open env p s).
  Proof.
    induction 1 as [st inputs sh c states G C O L F IH]. destruct (open_shared st inputs (State sh c states)) as [G' C'].
    cbn [open shared_of inputs_of] in *. constructor; rewrite ?G', ?C'; auto using map_from_length; try easy.
    - intros R. now rewrite R, G.
    - intros i q N. rewrite (input_map_from _ _ _ _ N). destruct (opens_input _ _ _); auto using drop_fits.
  Qed.

  Lemma read_fits p : forall s, fits p s -> fits p (snd (read env p s)).
  Proof.
    induction p as [st inputs IH] using pipeline_induction. intros [sh [c|] states] F; [|exact F].
    inversion F as [? ? ? ? ? G C O L A]; subst. cbn [read].
    destruct (step_keeps (fun i => nth i (map (open env) inputs) drop) (fun i => nth i (map (read env) inputs) (pair Ended))
      (fun i s => forall q, nth_error inputs i = Some q -> fits q s) (length inputs))
      with (st := st) (n := cardinality (Pipeline st inputs)) (c := c) (sh := sh) (inputs := states) as [[L' A'] [G' C']].
    - intros i s H q N. rewrite (nth_error_nth _ _ _ (map_nth_error _ _ _ N)). auto using open_fits.
    - intros i s H q N. rewrite (nth_error_nth _ _ _ (map_nth_error _ _ _ N)). eauto.
    - auto using drop_fits.
    - intros i s I%nth_error_None q. now rewrite I.
    - easy.
    - destruct (step _ _ _ _ _ _ _ _) as [[[] ?] ?]. cbn [fst snd] in *. constructor; auto; try easy; intros; rewrite ?G', ?C'; auto.
  Qed.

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
    induction 1 as [st inputs s t G C U IH]. destruct (open_shared st inputs t) as [G' C']. constructor; rewrite ?G', ?C'; auto.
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
