"""The weights of the same-story SVM, which is an `svm.Svm`. README.md beside this file is its card."""
