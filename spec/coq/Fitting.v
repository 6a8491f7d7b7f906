(** Opening, reading and dropping keep a state fitting its pipeline. *)

From Coq Require Import Arith Bool Lia List NArith.
From Sluice Require Import Element Pipeline Dataset DataTerms Reading.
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

  (** * Pipelines *)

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

  Lemma yields_fits p s xs t : yields env p s xs t -> fits p s -> fits p t /\ drop t = t.
  Proof. induction 1 as [s t R|s e s' xs t R]; intros F%read_fits; rewrite R in F; auto using drop_fits, drop_drop. Qed.

  Lemma have_epochs q (P : list element -> Prop) : (forall s, fits q s -> exists xs, gives env q s xs /\ P xs) ->
    forall count s, fits q s -> exists epoch, gives_epochs env q s (Some count) epoch /\ forall i, i < count -> P (epoch i).
  Proof.
    intros G. induction count as [|count IH]; intros s F; [exists (fun _ => []); split; [now exists (fun _ => drop s)|easy]|].
    destruct (G s F) as (xs & [t Y] & Px). destruct (yields_fits _ _ _ _ Y (open_fits _ _ F)) as [(epoch & (before & B & E) & Pe)%IH D].
    exists (fun i => match i with 0 => xs | S i => epoch i end). split; [|intros []; auto with arith].
    exists (fun i => match i with 0 => drop s | S i => before i end). split; [easy|]. intros [|i]; [now rewrite open_drop, B, D | apply E].
  Qed.
End AnySetting.
