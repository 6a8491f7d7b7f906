(** The ops on optionals, as model/optional.go has them, over exact arithmetic. An
    optional inside another is a scalar. A result of [None] is an error. *)

From Coq Require Import Arith Bool List ZArith.
Import ListNotations.

Inductive dtype := Numeric (which : nat) | Bool | Text.

Inductive tensor := Plain (d : dtype) (shape : list nat) (items : list Z) | Nothing | Something (value : tensors)
with tensors := Nil | Cons (first : tensor) (rest : tensors).

(** A type and a shape. [None] is the type of optionals. *)
Definition signature := (option dtype * list nat)%type.
Definition signature_of t : signature := match t with Plain d shape _ => (Some d, shape) | _ => (None, []) end.
Fixpoint signatures ts := match ts with Nil => [] | Cons t rest => signature_of t :: signatures rest end.

Definition same_signature (a b : signature) : {a = b} + {a <> b}.
Proof. repeat decide equality. Defined.

Definition from_value ts := match ts with Nil => None | _ => Some (Something ts) end.
Definition has_value t := match t with Nothing => Some false | Something _ => Some true | _ => None end.
Definition get_value expected t :=
  match t with Something ts => if list_eq_dec same_signature (signatures ts) expected then Some ts else None | _ => None end.

Definition cons_both t rest := match t, rest with Some t, Some rest => Some (Cons t rest) | _, _ => None end.

Fixpoint zeros_like t :=
  match t with
  | Plain Text _ _ => None
  | Plain d shape items => Some (Plain d shape (map (fun _ => 0%Z) items))
  | Nothing => Some Nothing
  | Something ts => option_map Something (zeros_of ts)
  end
with zeros_of ts := match ts with Nil => Some Nil | Cons t rest => cons_both (zeros_like t) (zeros_of rest) end.

Fixpoint add t u :=
  match t, u with
  | Plain (Numeric k) shape xs, Plain _ _ ys =>
      if same_signature (signature_of t) (signature_of u)
      then Some (Plain (Numeric k) shape (map (fun xy => fst xy + snd xy)%Z (combine xs ys))) else None
  | Nothing, Nothing => Some Nothing
  | Something ts, Something us => option_map Something (add_each ts us)
  | _, _ => None
  end
with add_each ts us :=
  match ts, us with Nil, Nil => Some Nil | Cons t ts, Cons u us => cons_both (add t u) (add_each ts us) | _, _ => None end.

(** * Terms for the theorem *)

(** Everything but the items. *)
Fixpoint outline t := match t with Plain d shape _ => Plain d shape [] | Nothing => Nothing | Something ts => Something (outlines ts) end
with outlines ts := match ts with Nil => Nil | Cons t rest => Cons (outline t) (outlines rest) end.

(** There is no bool and no text, at any depth. *)
Fixpoint numeric t := match t with Plain (Numeric _) _ _ | Nothing => True | Plain _ _ _ => False | Something ts => all_numeric ts end
with all_numeric ts := match ts with Nil => True | Cons t rest => numeric t /\ all_numeric rest end.

(** * Lemmas *)

Scheme tensor_mut := Induction for tensor Sort Prop with tensors_mut := Induction for tensors Sort Prop.

Lemma get_from ts o : from_value ts = Some o ->
  has_value o = Some true /\ forall expected, get_value expected o = Some ts <-> expected = signatures ts.
Proof.
  intros F. assert (o = Something ts) as -> by (destruct ts; cbn in F; congruence). split; [easy|].
  intros expected. unfold get_value. destruct (list_eq_dec _ _ _); split; congruence.
Qed.

Lemma add_defined t : forall u, add t u <> None <-> outline t = outline u /\ numeric t.
Proof.
  induction t as [d shape xs| |ts IH| |t IH ts IHs] using tensor_mut
    with (P0 := fun ts => forall us, add_each ts us <> None <-> outlines ts = outlines us /\ all_numeric ts).
  - intros [e other ys| |]; destruct d; cbn [add outline numeric signature_of]; try destruct (same_signature _ _); intuition congruence.
  - intros []; cbn; intuition congruence.
  - intros [| |us]; cbn; try (intuition congruence). specialize (IH us).
    assert (Something (outlines ts) = Something (outlines us) <-> outlines ts = outlines us) as -> by (split; congruence).
    rewrite <- IH. destruct (add_each ts us); cbn; split; congruence.
  - intros []; cbn; intuition congruence.
  - intros [|u us]; cbn; [intuition congruence|].
    transitivity (add t u <> None /\ add_each ts us <> None); [destruct (add t u), (add_each ts us); cbn; intuition congruence|].
    rewrite IH, IHs. intuition congruence.
Qed.

Lemma zeros_identity t : numeric t -> exists z, zeros_like t = Some z /\ add t z = Some t /\ add z t = Some t.
Proof.
  induction t as [[] shape xs| |ts IH| |t IH ts IHs] using tensor_mut
    with (P0 := fun ts => all_numeric ts -> exists zs, zeros_of ts = Some zs /\ add_each ts zs = Some ts /\ add_each zs ts = Some ts);
    try easy.
  - eexists. split; [reflexivity|]. cbn [add signature_of]. destruct (same_signature _ _); [|easy].
    split; do 2 f_equal; induction xs as [|x xs IH]; cbn; now rewrite ?IH, ?Z.add_0_r.
  - now exists Nothing.
  - intros (zs & Z & A & B)%IH. exists (Something zs). cbn. now rewrite Z, A, B.
  - now exists Nil.
  - intros [(z & Z & A & B)%IH (zs & Zs & As & Bs)%IHs]. exists (Cons z zs). cbn. now rewrite Z, A, B, Zs, As, Bs.
Qed.
