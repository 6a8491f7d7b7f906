(** Generates pipelines and calls on them, evaluates them, and prints them as histories
    for the Go tests to replay. Nothing is proved here, and no theorem depends on this file. *)

From Coq Require Import Arith Bool List NArith String Uint63 ZArith.
From Sluice Require Import Tables Histories Stream Element Pipeline Dataset Checkpoint.
Import ListNotations.
Local Open Scope string_scope.

Definition real := Setting philox_sample 200.

(** * Building a pipeline in a history *)

Fixpoint items t := match t with Number n => [show_Z n] | Rows rows => flat_map items rows end.
Definition show_element (e : element) := map (fun t => json_tensor "int64" (shape t) (items t)) e.
Definition show_count count := ("count", match count with Some n => show n | None => "-1" end).
Definition show_seeds name s := [("seed", show_N (fst (own s))); ("seed2", show_N (snd (own s))); (name ++ "_each_iteration", show_bool (fresh s))].

(** The call [id], which makes a stage over the datasets that the calls [inputs] made. *)
Definition make id st inputs :=
  let made op attrs := call id (op ++ "Dataset") (hd 0 inputs) attrs [] [] in
  let others := ("other_datasets", array (map show (tl inputs))) in
  match st with
  | Range start stop stride => made "Range" [("start", show_Z start); ("stop", show_Z stop); ("step", show_Z stride)]
  | Slices components => call id "TensorSliceDataset" 0 [] (show_element components) []
  | Random s => made "Random" (show_seeds "rerandomize" s)
  | Shuffle size (Some 1) s => made "Shuffle" (("buffer_size", show size) :: show_seeds "reshuffle" s)
  | Shuffle size count s => made "ShuffleAndRepeat" (("buffer_size", show size) :: show_count count :: show_seeds "reshuffle" s)
  | Repeat count => made "Repeat" [show_count count]
  | Take count => made "Take" [show_count count]
  | Skip count => made "Skip" [show_count count]
  | Batch size d => made "Batch" [("batch_size", show size); ("drop_remainder", show_bool d)]
  | Unbatch => made "Unbatch" []
  | Shard shards index => made "Shard" [("num_shards", show shards); ("index", show index)]
  | Cache => made "Cache" []
  | Concatenate => made "Concatenate" [others]
  | Zip => made "Zip" [others]
  | DirectedInterleave stop => made "DirectedInterleave" [others; ("stop_on_empty_dataset", show_bool stop)]
  end.

(** The id of the last of [lines], which has two for each call. *)
Definition last_id (lines : list string) := List.length lines / 2.

(** Appends the calls that make [p], inputs first. *)
Fixpoint make_all (p : pipeline) lines :=
  let (st, inputs) := p in
  let (lines, ids) := fold_left (fun made q => let lines := make_all q (fst made) in (lines, snd made ++ [last_id lines])%list) inputs (lines, []) in
  (lines ++ make (S (last_id lines)) st ids)%list.

(** * Making up a pipeline *)

Definition some_seeds dice := Seeds (N.div2 (seed dice 10), N.div2 (seed dice 11)) (0 <? roll dice 12 4)%nat.

Fixpoint some_tensor dims dice :=
  match dims with [] => Number (Z.of_nat (roll dice 0 100)) | n :: dims => Rows (map (fun k => some_tensor dims (fork dice k)) (seq 0 n)) end.

(** [width] is the number of components. *)
Definition some_source width dice :=
  let n := nth (roll dice 1 8) [0; 1; 2; 3; 3; 4; 5; 7] 0 in
  let component k := some_tensor (n :: nth (roll dice (20 + k) 8) [[2]; [2]; [3]; [1; 2]] []) (fork dice (30 + k)) in
  match width, roll dice 0 7 with
  | 1, 0 => Random (some_seeds dice)
  | 1, 1 => Range 3 (3 - 2 * Z.of_nat n + Z.of_nat (roll dice 2 2)) (-2)
  | 1, (2 | 3 | 4) => Range 0 (Z.of_nat n) 1
  | _, _ => Slices (map component (seq 0 width))
  end.

Definition some_stage dice :=
  let count counts := nth (roll dice 1 (List.length counts)) counts None in
  match roll dice 0 15 with
  | 0 | 1 | 2 => Shuffle (1 + roll dice 2 6) (Some 1) (some_seeds dice)
  | 3 => Shuffle (1 + roll dice 2 16) (count [None; Some 2; Some 6]) (some_seeds dice)
  | 4 | 5 | 6 => Repeat (count [None; None; None; Some 0; Some 1; Some 2; Some 2; Some 3])
  | 7 => Take (count [None; Some 0; Some 2; Some 3; Some 5; Some 9])
  | 8 => Skip (count [None; Some 0; Some 1; Some 1; Some 2; Some 3])
  | 9 => let shards := 1 + roll dice 2 3 in Shard shards (roll dice 3 shards)
  | 10 | 11 => Cache
  | 12 => Unbatch
  | _ => Batch (1 + roll dice 2 3) (roll dice 3 3 =? 0)%nat
  end.

(** An endless selector names every input in turn, or a read might never end. The last
    kind names some that do not exist, and then gives elements that are no scalars. *)
Definition some_selector choices dice :=
  let indices least spread := Pipeline (Slices [Rows (map (fun k => Number (least + Z.of_nat (roll dice (20 + k) spread))) (seq 0 (3 + roll dice 1 7)))]) [] in
  match roll dice 0 6 with
  | 0 | 1 => Pipeline (Repeat None) [Pipeline (Range 0 (Z.of_nat choices) 1) []]
  | 2 | 3 => indices 0%Z choices
  | 4 => Pipeline (Shuffle 4 (Some 1) (some_seeds dice)) [indices 0%Z choices]
  | _ => Pipeline Concatenate [indices (-1)%Z (choices + 2); Pipeline (Batch 2 false) [indices 0%Z choices]]
  end.

Fixpoint some_pipeline depth width dice :=
  match depth with
  | 0 => Pipeline (some_source width dice) []
  | S depth =>
      let input width k := some_pipeline depth width (fork dice (40 + k)) in
      let side width k := if (roll dice (50 + k) 2 =? 0)%nat then input width k else Pipeline (some_source width (fork dice (40 + k))) [] in
      match roll dice 5 12, width with
      | 0, _ => Pipeline Concatenate [side width 0; side width 1]
      | 1, _ => let choices := 1 + roll dice 6 3 in
                Pipeline (DirectedInterleave (roll dice 7 3 =? 0)%nat) (some_selector choices (fork dice 8) :: map (side width) (seq 0 choices))
      | 2, _ => Pipeline Unbatch [Pipeline (Batch (1 + roll dice 6 3) (roll dice 7 2 =? 0)%nat) [input width 0]]
      | (3 | 4 | 5), S (S _) => Pipeline Zip (map (side 1) (seq 0 width))
      | 6, S (S (S _)) => Pipeline Zip [side 1 0; side (width - 1) 1]
      | _, _ => Pipeline (some_stage dice) [input width 0]
      end
  end.

(** How many elements come before the end, among the next [reads] results. *)
Fixpoint length_within reads p s :=
  match reads with
  | 0 => 0
  | S reads => match read real p s with (Ended, _) => 0 | (Failed, s) => length_within reads p s | (_, s) => S (length_within reads p s) end
  end.

(** Makes the cardinality of [q] show. Take stops just short of the end of [q], so the second
    epoch repeats the first if the cache knows that it is complete, and else is reshuffled. *)
Definition showing_cardinality q dice :=
  fold_left (fun p st => Pipeline st [p])
    [Shuffle 4 (Some 1) (Seeds (own (some_seeds dice)) true); Cache; Take (Some (length_within 9 q (open real q (unused q)))); Repeat None] q.

(** * Using it *)

Section Uses.
  Context {stored : Type} (store : state -> stored) (bring_back : pipeline -> stored -> state -> state).

  (** Reads, saves and restores, and now and then starts a new iterator. *)
  Fixpoint uses p dataset dice remaining id iterator s (saved : list (nat * stored)) : list string :=
    match remaining with
    | 0 => []
    | S remaining =>
        let next := uses p dataset dice remaining (S id) in
        match roll dice remaining 24, saved with
        | 0, _ => call id "MakeIterator" dataset [] [] [] ++ next id (open real p s) saved
        | (1 | 2 | 3 | 4), _ => call id "SerializeIterator" iterator [] [] [] ++ next iterator s ((id, store s) :: saved)
        | (5 | 6 | 7), latest :: _ =>
            let (name, checkpoint) := nth (roll dice (100 + remaining) 4) saved latest in
            call id "DeserializeIterator" iterator [("checkpoint", show name)] [] [] ++ next iterator (bring_back p checkpoint s) saved
        | _, _ =>
            let (r, s) := read real p s in
            call id "IteratorGetNext" iterator [] []
              match r with Gave e => outputs (show_element e) | Ended => code "OUT_OF_RANGE" | Failed => code "INVALID_ARGUMENT" end
            ++ next iterator s saved
        end%list
    end.

  Definition some_run name dice i :=
    let some depth := some_pipeline depth (nth (roll dice 2 6) [2; 2; 3] 1) (fork dice 0) in
    let p := match i mod 6 with
             | 4 => Pipeline (Repeat None) [some (2 + roll dice 3 2)]
             | 5 => showing_cardinality (some (1 + roll dice 3 2)) dice
             | depth => some (1 + depth)
             end in
    let made := make_all p [] in
    let id := S (last_id made) in
    (begin name i :: made ++ call id "MakeIterator" (id - 1) [] [] [] ++ uses p (id - 1) (fork dice 1) 24 (S id) id (open real p (unused p)) [])%list.
End Uses.

Definition dataset_run i := some_run serialize (deserialize real) "dataset" (fork 2%uint63 i) i.

(** A history has no op for the Go API's Save, so here SerializeIterator stands for that. *)
Definition save_run i := some_run save (restore real) "save" (fork 7%uint63 i) i.

Local Open Scope text_scope.
Set Printing Width 1000000.

Goal True.
  Redirect "datasets" print_each dataset_run 600.
  Redirect "saves" print_each save_run 120.
Abort.
