"""The weights of the same-event SVM, which is an `svm.Svm`. README.md beside this file is its card."""
