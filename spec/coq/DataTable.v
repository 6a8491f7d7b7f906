(** Generates calls on datasets, counters and optionals, evaluates them, and prints
    them as histories for the Go tests to replay. Nothing is proved here, and no
    theorem depends on this file. *)

From Coq Require Import Arith Bool DecimalString List NArith String Uint63 ZArith.
From Sluice Require Import Tables Stream Counter Dataset Optional.
Import ListNotations.
Local Open Scope string_scope.

(** * The history format *)

Definition show_Z n := NilZero.string_of_int (Z.to_int n).
Definition show_bool (b : bool) := if b then "true" else "false".
Definition quoted s := """" ++ s ++ """".
Definition array items := "[" ++ concat "," items ++ "]".
Definition object (fields : list (string * string)) := "{" ++ concat "," (map (fun f => quoted (fst f) ++ ":" ++ snd f) fields) ++ "}".
Definition json_tensor dtype dims data := object [("dtype", quoted dtype); ("shape", array (map show dims)); ("data", array data)].

Definition begin name i := object [("event", quoted "begin"); ("format", "2"); ("name", quoted (name ++ "-" ++ show i))].
Definition outputs tensors := [("outputs", array tensors)].
Definition code name := [("code", quoted name)].
Definition or_invalid {A} (f : A -> list string) (result : option A) := match result with Some a => outputs (f a) | None => code "INVALID_ARGUMENT" end.

(** A call and its return. An [on] of 0 is none. *)
Definition call id op on attrs inputs result :=
  [object ([("event", quoted "call"); ("id", show id); ("op", quoted op); ("on", if (on =? 0)%nat then "null" else show on); ("attrs", object attrs)]
           ++ match inputs with [] => [] | _ => [("inputs", array inputs)] end);
   object (("event", quoted "return") :: ("id", show id) :: result)].

(** * Datasets *)

Fixpoint items e := match e with Number n => [show_Z n] | Rows rows => flat_map items rows end.
Definition show_element e := json_tensor "int64" (shape e) (items e).
Definition show_count count := ("count", match count with Some n => show n | None => "-1" end).
Definition show_seeds name s := [("seed", show_N (fst (own s))); ("seed2", show_N (snd (own s))); (name ++ "_each_iteration", show_bool (fresh s))].

Definition make id st :=
  let made op attrs := call id (op ++ "Dataset") (id - 1) attrs [] [] in
  match st with
  | Range start stop stride => made "Range" [("start", show_Z start); ("stop", show_Z stop); ("step", show_Z stride)]
  | Slices rows => call id "TensorSliceDataset" 0 [] [show_element (Rows rows)] []
  | Random s => made "Random" (show_seeds "rerandomize" s)
  | Shuffle size (Some 1) s => made "Shuffle" (("buffer_size", show size) :: show_seeds "reshuffle" s)
  | Shuffle size count s => made "ShuffleAndRepeat" (("buffer_size", show size) :: show_count count :: show_seeds "reshuffle" s)
  | Repeat count => made "Repeat" [show_count count]
  | Take count => made "Take" [show_count count]
  | Skip count => made "Skip" [show_count count]
  | Batch size d => made "Batch" [("batch_size", show size); ("drop_remainder", show_bool d)]
  end.

Fixpoint make_all p := match p with [] => [] | st :: input => (make_all input ++ make (List.length p) st)%list end.

Definition some_seeds dice := Seeds (N.div2 (seed dice 10), N.div2 (seed dice 11)) (0 <? roll dice 12 4)%nat.

Definition some_source dice :=
  let n := nth (roll dice 1 8) [0; 1; 2; 3; 3; 4; 5; 7] 0 in
  match roll dice 0 6 with
  | 0 => Random (some_seeds dice)
  | 1 => Range 3 (3 - 2 * Z.of_nat n) (-2)
  | 2 => Slices (map (fun k => Number (Z.of_nat (k * k))) (seq 0 n))
  | _ => Range 0 (Z.of_nat n) 1
  end.

Definition some_stage dice :=
  let count counts := nth (roll dice 1 (List.length counts)) counts None in
  match roll dice 0 10 with
  | 0 | 1 | 2 => Shuffle (1 + roll dice 2 6) (Some 1) (some_seeds dice)
  | 3 => Shuffle (1 + roll dice 2 16) (count [None; Some 2; Some 6]) (some_seeds dice)
  | 4 | 5 => Repeat (count [None; None; None; Some 0; Some 1; Some 2; Some 2; Some 3])
  | 6 => Take (count [None; Some 0; Some 2; Some 3; Some 5; Some 9])
  | 7 => Skip (count [None; Some 0; Some 1; Some 1; Some 2; Some 3])
  | _ => Batch (1 + roll dice 2 3) (roll dice 3 3 =? 0)%nat
  end.

(** Reads, saves and restores, and now and then starts a new iterator. *)
Fixpoint uses p dice remaining id iterator s (saved : list (nat * list (cursor * nat))) : list string :=
  match remaining with
  | 0 => []
  | S remaining =>
      let next := uses p dice remaining (S id) in
      match roll dice remaining 24, saved with
      | 0, _ => call id "MakeIterator" (List.length p) [] [] [] ++ next id (open philox_sample p (snd s)) saved
      | (1 | 2 | 3 | 4), _ => call id "SerializeIterator" iterator [] [] [] ++ next iterator s ((id, save s) :: saved)
      | (5 | 6 | 7), latest :: _ =>
          let (name, stored) := nth (roll dice (100 + remaining) 4) saved latest in
          call id "DeserializeIterator" iterator [("checkpoint", show name)] [] [] ++ next iterator (restore philox_sample p stored (snd s)) saved
      | _, _ =>
          let (r, s) := read philox_sample p s in
          call id "IteratorGetNext" iterator [] []
            match r with Gave e => outputs [show_element e] | Ended => code "OUT_OF_RANGE" | Failed => code "INVALID_ARGUMENT" end
          ++ next iterator s saved
      end%list
  end.

Definition dataset_run i :=
  let dice := fork 2%uint63 i in
  let p := (map (fun k => some_stage (fork dice k)) (seq 2 (1 + i mod 4)) ++ [some_source (fork dice 0)])%list in
  let id := S (List.length p) in
  (begin "dataset" i :: make_all p ++ call id "MakeIterator" (id - 1) [] [] []
   ++ uses p (fork dice 1) 24 (S id) id (open philox_sample p (unused p)) [])%list.

(** * Counters *)

Fixpoint obtains dice remaining id counter : list string :=
  match remaining with
  | 0 => []
  | S remaining =>
      let words := map (fun k => quoted (show k)) (seq 0 (roll dice remaining 6)) in
      let (result, counter) := obtain_next words counter in
      (call id "ObtainNext" 1 [] [json_tensor "string" [List.length words] words] (or_invalid (fun w => [json_tensor "string" [] [w]]) result)
       ++ call (S id) "ReadVariable" 1 [] [] (outputs [json_tensor "int64" [] [show_Z counter]]) ++ obtains dice remaining (2 + id) counter)%list
  end.

Definition counter_run i :=
  let start := nth (i mod 8) [-1; 0; 3; 100; -2; -7; 2 ^ 63 - 2; 2 ^ 63 - 1]%Z 0%Z in
  (begin "counter" i :: call 1 "Variable" 0 [] [json_tensor "int64" [] [show_Z start]] [] ++ obtains (fork 3%uint63 i) 5 2 start)%list.

(** * Optionals *)

Definition dtype_name d :=
  match d with None => "variant" | Some Bool => "bool" | Some Text => "string" | Some (Numeric k) => nth k ["int64"; "int32"] "float64" end.

Fixpoint show_tensor t :=
  match t with
  | Plain d dims xs =>
      json_tensor (dtype_name (Some d)) dims (map (fun x => match d with Bool => show_bool (negb (x =? 0)%Z) | Text => quoted (show_Z x) | _ => show_Z x end) xs)
  | Nothing => json_tensor "variant" [] [object [("optional", "null")]]
  | Something ts => json_tensor "variant" [] [object [("optional", array (show_tensors ts))]]
  end
with show_tensors ts := match ts with Nil => [] | Cons t rest => show_tensor t :: show_tensors rest end.

(** [form] draws the outline and [dice] the items. Where [dice] says so, it draws the outline too. *)
Fixpoint some_tensors depth form dice :=
  let one k :=
    let (form, dice) := (fork (if (roll dice (20 + k) 12 =? 0)%nat then dice else form) k, fork dice k) in
    match depth, roll form 0 8 with
    | S depth, (0 | 1 | 2) => Something (some_tensors depth form dice)
    | _, 3 => Nothing
    | _, _ =>
        let dims := nth (roll form 1 4) [[]; [2]; [1; 2]] [] in
        Plain (nth (roll form 2 16) [Bool; Text; Numeric 1; Numeric 1; Numeric 2; Numeric 2] (Numeric 0)) dims
          (map (fun j => Z.of_nat (roll dice j 19) - 9)%Z (seq 0 (fold_right mult 1 dims)))
    end in
  fold_right Cons Nil (map one (seq 3 (1 + roll (if (roll dice 30 20 =? 0)%nat then dice else form) 9 2))).

Definition optional_run i :=
  let value k := some_tensors 2 (fork 4%uint63 i) (fork (fork 5%uint63 i) k) in
  let optional k := if (roll (fork 6%uint63 i) k 10 =? 0)%nat then Nothing else Something (value k) in
  let (a, b) := (optional 0, optional 1) in
  let expected := signatures (value 1) in
  let sole t := [show_tensor t] in
  (begin "optional" i :: call 1 "OptionalFromValue" 0 [] (show_tensors (value 0)) (or_invalid sole (from_value (value 0)))
   ++ call 2 "OptionalHasValue" 0 [] (sole a) (or_invalid (fun has => [json_tensor "bool" [] [show_bool has]]) (has_value a))
   ++ call 3 "OptionalGetValue" 0
        [("output_types", array (map (fun s => quoted (dtype_name (fst s))) expected)); ("output_shapes", array (map (fun s => array (map show (snd s))) expected))]
        (sole a) (or_invalid show_tensors (get_value expected a))
   ++ call 4 "ZerosLike" 0 [] (sole a) (or_invalid sole (zeros_like a))
   ++ call 5 "AddN" 0 [] [show_tensor a; show_tensor b] (or_invalid sole (add a b)))%list.

Local Open Scope text_scope.
Set Printing Width 1000000.

Goal True.
  Redirect "datasets" print_each dataset_run 600.
  Redirect "counters" print_each counter_run 40.
  Redirect "optionals" print_each optional_run 200.
Abort.
