(** Lemmas for [checkpoint_continues]. *)

From Coq Require Import Arith Lia List NArith.
From Sluice Require Import Dataset.
Import ListNotations.

Section AnySamples.
  Variable sample : N * N -> nat -> N.

  (** * A stage keeps whatever its input keeps *)

  Section AnyInput.
    Variables (open_input : state -> state) (read_input : state -> result * state) (P : state -> Prop).
    Hypothesis opening : forall s, P s -> P (open_input s).
    Hypothesis reading : forall s, P s -> P (snd (read_input s)).
    Hypothesis dropping : forall s, P s -> P (drop s).

    Lemma ensuring s : P s -> P (ensure_open open_input s).
    Proof. unfold ensure_open. destruct (is_open s); auto. Qed.

    Ltac after_read s := let H := fresh in assert (H := reading s); destruct (read_input s) as [[] ?]; cbn in H.

    Lemma gather_keeps n : forall s, P s -> P (snd (gather read_input n s)).
    Proof.
      induction n; intros s H; cbn; auto. after_read s; auto.
      specialize (IHn _ (H0 H)). now destruct (gather _ n _) as [[] ?].
    Qed.

    Lemma repeat_epochs_keeps n : forall c s, P s -> P (snd (repeat_epochs open_input read_input n c s)).
    Proof. induction n; intros c s H; cbn; auto. destruct (is_open s); cbn; auto. after_read s; auto. Qed.

    Lemma repeat_endlessly_keeps n : forall c s, P s -> P (snd (repeat_endlessly open_input read_input n c s)).
    Proof.
      induction n; intros c s H%ensuring; cbn; after_read (ensure_open open_input s); auto. destruct (flag c); auto.
    Qed.

    Lemma fill_keeps size count n : forall c s, P s -> P (snd (fill open_input read_input n size count c s)).
    Proof.
      induction n; intros c s H; cbn; auto. destruct (wants_more _ _ _ _); auto. apply ensuring in H.
      after_read (ensure_open open_input s); auto. destruct (flag _), count; auto.
    Qed.

    Lemma draw_from_keeps sd (F : fresh sd = false) l : forall c g, snd (draw_from sample sd l c g) = g.
    Proof.
      induction l as [|[] l IH]; intros; cbn [draw_from]; auto; [|now destruct (take_item _ _)].
      unfold draw_seeds. now rewrite F.
    Qed.

    Lemma step_keeps st c g s (out := step sample open_input read_input st c g s) :
      P s -> P (snd out) /\ (reshuffles st = false -> snd (fst out) = g).
    Proof.
      intros H. subst out. destruct st as [| | |size count sd|[n|]|count|count|size d]; cbn [step].
      - now match goal with |- context [if ?b then (Gave _, _, _, _) else _] => destruct b end.
      - now destruct (nth_error _ _).
      - easy.
      - unfold shuffle. set (fuel := 5 + _ + _). generalize (fill_keeps size count fuel c s H).
        destruct (fill _ _ _ _ _ _ _) as [[[] ?] ?]; [easy|]. destruct (_ =? _); [easy|].
        split; [easy|]. intros F. now apply draw_from_keeps.
      - generalize (repeat_epochs_keeps (n - position c) c s H). now destruct (repeat_epochs _ _ _ _ _) as [[] ?].
      - generalize (repeat_endlessly_keeps 1 c s H). now destruct (repeat_endlessly _ _ _ _ _) as [[] ?].
      - destruct (below _ _); [after_read s | after_read (drop s)]; auto.
      - set (n := match count with Some _ => _ | _ => _ end). generalize (gather_keeps n s H).
        destruct (gather _ _ _) as [[? []] t]; [easy|]. after_read t; auto.
      - generalize (gather_keeps size s H). now destruct (gather _ _ _) as [[[] [[]|]] ?], d.
    Qed.
  End AnyInput.

  Definition fits p (s : state) := length (fst s) <= length p /\ generators_of p (snd s).

  Lemma unused_generators p : generators_of p (unused p).
  Proof. induction p; now constructor. Qed.

  (** Opening only moves generators on, and only those that reshuffle. *)
  Lemma open_moves p : forall gs (R : stage -> nat -> Prop),
    (forall st g, reshuffles st = true -> R st g -> R st (g + 2)) -> Forall2 R p gs -> Forall2 R p (snd (open sample p gs)).
  Proof.
    intros gs R M. induction 1 as [|st g p gs H F IH]; cbn; [constructor|].
    specialize (M st g). unfold reshuffles, draw_seeds in *.
    destruct (seeds_of st) as [sd|]; [destruct (fresh sd)|]; destruct (opens_input st), (open sample p gs); constructor; auto.
  Qed.

  Lemma open_generators p gs : generators_of p gs -> generators_of p (snd (open sample p gs)).
  Proof. apply open_moves. congruence. Qed.

  Lemma open_fits p gs : generators_of p gs -> fits p (open sample p gs).
  Proof.
    intros G. split; [clear G|now apply open_generators]. revert gs.
    induction p as [|st p IH]; intros [|g gs]; cbn; try lia. specialize (IH gs).
    destruct (match seeds_of st with Some _ => _ | _ => _ end), (opens_input st), (open sample p gs); cbn in *; lia.
  Qed.

  Lemma drop_fits p s : fits p s -> fits p (drop s).
  Proof. intros []. split; cbn; [lia|easy]. Qed.

  Lemma read_fits p : forall s, fits p s -> fits p (snd (read sample p s)).
  Proof.
    induction p as [|st p IH]; intros [[|c cs] [|g gs]] F; try exact F. destruct F as [L G]. inversion G; subst. cbn [read].
    destruct (step_keeps (fun s => open sample p (snd s)) (dropping_at_end (read sample p)) (fits p)) with (st := st) (c := c) (g := g) (s := (cs, gs)) as [K E].
    - intros s []. now apply open_fits.
    - intros s F%IH. unfold dropping_at_end. destruct (read sample p s) as [[] ?]; cbn in *; auto using drop_fits.
    - apply drop_fits.
    - split; cbn in *; [lia|easy].
    - destruct (step _ _ _ _ _ _ _) as [[[r c'] g'] [cs' gs']], K. split; cbn in *; [lia|].
      constructor; [|easy]. intros N. rewrite E; auto.
  Qed.

  Lemma reads_fit p n : forall s, fits p s -> fits p (after_reads sample p n s).
  Proof. induction n; cbn; auto using read_fits. Qed.

  (** * Loading *)

  Ltac reopened p gs :=
    match goal with |- context [load sample _ p _ ?x] => set (gs := x) | H : context [load sample _ p _ ?x] |- _ => set (gs := x) in * end.

  Lemma reopening (Q : list nat -> Prop) (st : stage) (b : bool) opened gs :
    Q gs -> Q opened -> Q (match st, b with (Repeat _ | Shuffle _ _ _), true => opened | _, _ => gs end).
  Proof. now destruct st, b. Qed.

  Lemma load_snapshot p : forall cs gs target, fits p (cs, gs) -> generators_of p target ->
    fst (load sample true p (combine cs gs) target) = cs.
  Proof.
    induction p as [|st p IH]; intros [|c cs] gs target [L G] T; cbn in L, G; try easy.
    inversion G; inversion T; subst. cbn [combine load]. reopened p t.
    assert (E : fst (load sample true p (combine cs l') t) = cs).
    { apply IH; [split; cbn; [lia|easy]|]. apply reopening; auto using open_generators. }
    destruct (load _ _ _ _ _). cbn in *. subst. now destruct st as [| | | |[]| | |].
  Qed.

  Lemma resume_snapshot p s : fits p s -> resume sample p (snapshot s) = s.
  Proof.
    destruct s. intros F. unfold resume, snapshot, save. cbn.
    rewrite load_snapshot; auto using open_generators, unused_generators.
  Qed.

  Lemma unmoved p gs : Forall (fun st => reshuffles st = false) p -> generators_of p gs -> gs = unused p.
  Proof. intros F G. induction G; [easy|]. inversion F; subst. cbn. f_equal; auto. Qed.

  Lemma goes_on_is_open p cs gs : fits p (cs, gs) -> match combine cs gs with [] => false | _ => true end = is_open (cs, []).
  Proof. intros [L G]. cbn in L, G. destruct cs; [easy|]. destruct G; [cbn in L; lia|easy]. Qed.

  Lemma load_storable p : forall cs gs target, fits p (cs, gs) -> generators_of p target -> storable p cs ->
    load sample false p (combine cs gs) target = (cs, gs).
  Proof.
    induction p as [|st p IH]; intros [|c cs] gs target [L G] T S; cbn in L, G; try lia.
    1, 2: cbn; f_equal; now rewrite (unmoved _ gs S G), (unmoved _ target S T).
    inversion G; inversion T; subst. destruct S as [F S]. assert (I : fits p (cs, l')) by (split; cbn; [lia|easy]).
    cbn [combine load]. rewrite IH; auto; [|apply reopening; auto using open_generators].
    rewrite (goes_on_is_open p) by easy. destruct st as [| | | |[]| | |]; try easy. rewrite <- F by easy. now destruct c.
  Qed.

  (** A target whose generators that reshuffle are all past [bound]. *)
  Definition past bound := Forall2 (fun st g => if reshuffles st then bound < g else g = 0).

  Lemma open_past bound p gs : past bound p gs -> past bound p (snd (open sample p gs)).
  Proof. apply open_moves. intros st g ->. lia. Qed.

  Lemma never_past bound p gs : past bound p gs -> list_max gs <= bound -> Forall (fun st => reshuffles st = false) p.
  Proof.
    induction 1 as [|st g p gs H]; cbn; constructor; [destruct (reshuffles st); [lia|easy]|]. apply IHForall2. unfold list_max. lia.
  Qed.

  Lemma loaded_is_storable bound p : forall cs gs target, fits p (cs, gs) -> past bound p target -> list_max gs <= bound ->
    load sample false p (combine cs gs) target = (cs, gs) -> storable p cs.
  Proof.
    induction p as [|st p IH]; intros [|c cs] gs target [L G] T B E; cbn in L, G; try lia; [constructor| |].
    - injection E as ->. now apply (never_past bound _ gs).
    - inversion G; inversion T; subst. assert (I : fits p (cs, l')) by (split; cbn; [lia|easy]).
      cbn [combine load] in E. rewrite (goes_on_is_open p) in E by easy. reopened p t.
      destruct (load sample false p _ t) eqn:D. injection E as C -> ->. split.
      + intros ->. now rewrite <- C.
      + apply (IH _ l' t); auto; [apply reopening; auto using open_past|]. unfold list_max in *. cbn in B. lia.
  Qed.

  Lemma restore_iff p s : fits p s ->
    storable p (fst s) <-> forall target, generators_of p target -> restore sample p (save s) target = s.
  Proof.
    destruct s as [cs gs]. intros F. split.
    - intros S target T. apply load_storable; auto using open_generators.
    - intros R. set (far := map (fun st => if reshuffles st then S (list_max gs) else 0) p).
      assert (P : past (list_max gs) p far /\ generators_of p far).
      { subst far. clear. induction p as [|st p []]; split; constructor; auto; destruct (reshuffles st); easy || lia. }
      apply (loaded_is_storable (list_max gs) p cs gs (snd (open sample p far))); [easy|now apply open_past|easy|now apply R].
  Qed.
End AnySamples.
