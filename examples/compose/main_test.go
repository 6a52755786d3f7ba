package main

func Example() {
	main()
	// Output:
	// read arrival in […, …):
	//   tea v2 inserted
	//   jam v1 inserted
	// read arrival in [2, …):
	//   jam v1 superseded
	//   tea v1 stale
	//   jam v2 updated
	//   oil v1 inserted
	// prices:
	//   jam 450
	//   oil 900
	//   tea 350
}
